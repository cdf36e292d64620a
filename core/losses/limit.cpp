#include "core/losses/limit.hpp"

#include "core/base/keys.hpp"

namespace bumpfit {

void bound_key(Keys& keys, Bound kind, double& bound) {
  keys(kind == Bound::kMax ? "max" : "min", bound, as::kPositive, "In the mesh's units.",
       required("3"));
}

}  // namespace bumpfit
