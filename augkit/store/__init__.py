"""The stored format: writer, reader and verification. The only code that uses h5py."""
