#include "bumpfit/primitives.hpp"

#include "bindings/cpp/names.hpp"

namespace bumpfit {

std::unique_ptr<Primitives> Primitives::on(const std::string& device) {
  return make_primitives(device_named(device));
}

}  // namespace bumpfit
