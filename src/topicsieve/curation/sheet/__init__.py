"""The codebook as a sheet: what it holds, its file, and the edit that an edited one asks for."""
