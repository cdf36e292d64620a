#include "core/losses/caustic/picture/kernels.hpp"

using GridKernels = bumpfit::PictureKernel;

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/losses/caustic/picture/lanes.cpp"
#include <hwy/foreach_target.h>  // It must come before highway.h.
#include <hwy/highway.h>

#include "core/optics/grid_lanes-inl.hpp"
