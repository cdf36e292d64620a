#include "bumpfit/primitives.hpp"

#include "bindings/cpp/names.hpp"

namespace bumpfit {

std::unique_ptr<Primitives> Primitives::on(const std::string& device) {
  return platform_of(device_named(device)).make_primitives();
}

}  // namespace bumpfit
