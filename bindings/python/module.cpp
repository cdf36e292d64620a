#include "bindings/python/module.hpp"

#include <system_error>

#include "core/base/errors.hpp"
#include "kernels/devices.hpp"

namespace bumpfit::python {
namespace {

/// A file's name need not be UTF-8, and Python has a way to carry such bytes.
void set_error(PyObject* type, const std::exception& error) {
  const nb::object message = nb::steal(PyUnicode_DecodeFSDefault(error.what()));
  PyErr_SetObject(type, message.ptr());
}

void translate(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    set_error(PyExc_ValueError, error);
  } catch (const std::system_error& error) {
    set_error(PyExc_OSError, error);
  }
}

}  // namespace
}  // namespace bumpfit::python

// NOLINTNEXTLINE(performance-unnecessary-value-param, *-const*): the macro declares the function
NB_MODULE(_core, module) {
  using namespace bumpfit::python;
  // The frameworks keep fields in their caches until the interpreter ends, which is no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = BUMPFIT_VERSION;
  module.attr("has_cuda") = bumpfit::kHasCuda;
  bind_layer(module);
  bind_caustic(module);
  bind_field(module);
  bind_job(module);
}
