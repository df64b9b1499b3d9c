"""The only numba: arrays in, arrays out, no validation. Uniform draws are passed in.

`jit` compiles and caches every kernel. `lanes`, `lane_math`, `fast_math`, `planes`, `framing` and the two
`fft` files are the vector building blocks. Each other file holds the inner loops of the code that imports it.
"""
