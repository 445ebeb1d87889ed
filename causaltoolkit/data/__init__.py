"""Data import and preprocessing: files and frames in, one cleaned TimeSeries out."""
