"""Reads a job's log, of any size and however it was mangled, for the failure that ended the job."""
