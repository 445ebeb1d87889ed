"""Files and frames in, one validated TimeSeries out."""
