// The parts of the native module bumpfit._core. bumpfit/_core.pyi states its interface.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <vector>

namespace bumpfit::python {

namespace nb = nanobind;

void bind_layer(nb::module_& module);
void bind_caustic(nb::module_& module);
void bind_field(nb::module_& module);
void bind_job(nb::module_& module);

/// The package converts what its users give to this, so it may be read as one run of numbers.
using Doubles = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;

/// Hands the values to a NumPy array, which then owns them.
template <class T>
nb::object to_numpy(std::vector<T> values, std::initializer_list<std::size_t> shape) {
  auto* owned = new std::vector<T>(std::move(values));
  const nb::capsule owner(owned, [](void* p) noexcept { delete static_cast<std::vector<T>*>(p); });
  return nb::ndarray<nb::numpy, T>(owned->data(), shape, owner).cast();
}

}  // namespace bumpfit::python
