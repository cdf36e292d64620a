#include "core/optics/bench.hpp"

#include <fmt/format.h>

#include "core/base/errors.hpp"
#include "core/geometry/orientation.hpp"

namespace bumpfit {

void require_flat_underside(const Mesh& solid, Axis up, const std::string& name, double chamfer) {
  const double raised = raised_share_of_underside(solid, up);
  if (raised <= chamfer + OpticalBench::kRoundingShare) return;
  throw InputError(name,
                   fmt::format("{:.1f}% of its underside is not flat and level, where the "
                               "light enters; use a slab with a flat underside, or its top alone",
                               100 * raised));
}

}  // namespace bumpfit
