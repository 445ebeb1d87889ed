"""What `gc_gam`, `gc_kernel` and `transfer_entropy` share: lags, conditions and the loop over pairs."""
