#include "core/losses/caustic/picture/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/losses/caustic/picture/lanes.cpp"
#include <hwy/foreach_target.h>  // It must come before highway.h.
#include <hwy/highway.h>

#include "core/optics/grid_lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bumpfit::HWY_NAMESPACE {
namespace {

double run_picture_rows(const PictureKernel& kernel, int columns, std::size_t first,
                        std::size_t end) {
  return run_rows(kernel, columns, first, end);
}

}  // namespace
}  // namespace bumpfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bumpfit {

HWY_EXPORT(run_picture_rows);

double run_in_lanes(const GridShape& shape, const PictureKernel& kernel) {
  return HostExecutor::sum_runs<double>(shape.rows, divide_up(kElementsPerTask, shape.columns),
                                        [&](std::size_t first, std::size_t end) {
                                          return HWY_DYNAMIC_DISPATCH(run_picture_rows)(
                                              kernel, shape.columns, first, end);
                                        });
}

}  // namespace bumpfit
#endif
