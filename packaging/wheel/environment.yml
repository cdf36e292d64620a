# What scripts/wheel.sh adds to the environment.yml of the project.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - sysroot_linux-64=2.28
  - gxx_linux-64=14
  # CUDA 12 runs on older drivers than 13, and 12.9 knows all the GPUs that cmake/Cuda.cmake names.
  - cuda-nvcc
  - cuda-version=12.9
  - patchelf
  # bundle.py lists the libraries that this release does without.
  - libgdal-core=3.13
  # These builds do not need ICU, which would take 17 MB.
  - libsqlite[build_number=">=100"]
