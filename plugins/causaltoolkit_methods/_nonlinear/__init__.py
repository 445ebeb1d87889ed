"""What `gc_gam`, `gc_kernel` and `transfer_entropy` share: the conditioning set and the loop over pairs."""
