#include "bindings/python/layer.hpp"

#include <fmt/ranges.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/cpp/names.hpp"

namespace bumpfit::python {
namespace {

Shape shape_of(const AnyArray& array) {
  return {array.shape_ptr(), array.shape_ptr() + array.ndim()};
}

/// The GIL goes first, or a thread that waits for the layer would stall all others.
template <class Work>
void in_turn(std::mutex& mutex, const Work& work) {
  const nb::gil_scoped_release unlocked;
  const std::scoped_lock lock(mutex);
  work();
}

}  // namespace

void refuse(const char* name, const std::string& problem) {
  throw std::invalid_argument(fmt::format("{}: {}", name, problem));
}

std::string text_of(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

void require_shape(const char* name, const Shape& shape, const Shape& wanted) {
  if (shape != wanted)
    refuse(name,
           fmt::format("must have the shape {}, but has {}", text_of(wanted), text_of(shape)));
}

Layer::Layer(const char* kind, const std::string& device, std::vector<const char*> inputs)
    : device_(device_named(device)), inputs_(std::move(inputs)), kind_(kind) {}

std::vector<Shape> Layer::output_shapes() const { return mapped(outputs_, &Output::shape); }

void Layer::forward(const Arrays& inputs, const Arrays& outputs, StreamHandle stream,
                    Origin origin) {
  const std::vector<Matrix> given = checked(inputs);
  const std::vector<Matrix> results =
      by_index(outputs.size(), [&](Index k) { return output(outputs[k], outputs_.at(k).shape); });
  in_turn(mutex_, [&] { layer_->forward({given, stream, {origin[0], origin[1]}}, results); });
}

void Layer::pull_back(const Arrays& inputs, const Arrays& by_outputs, const Arrays& by_inputs,
                      StreamHandle stream, Origin origin) {
  const std::vector<Matrix> given = checked(inputs);
  const std::vector<Matrix> upstream = by_index(by_outputs.size(), [&](Index k) {
    const auto& [name, shape] = outputs_.at(k);
    require_shape(name, shape_of(by_outputs[k]), shape);
    return input(name, by_outputs[k]);
  });
  const std::vector<Matrix> results = by_index(
      inputs.size(), [&](Index k) { return output(by_inputs.at(k), shape_of(inputs[k])); });
  in_turn(mutex_, [&] {
    layer_->pull_back({given, stream, {origin[0], origin[1]}}, upstream, results);
  });
}

Matrix Layer::input(const char* name, const AnyArray& array) const {
  const bool is_double = array.dtype() == nb::dtype<double>();
  if (!is_double && array.dtype() != nb::dtype<float>())
    refuse(name, "must hold float32 or float64");
  const bool is_on_gpu = array.device_type() == nb::device::cuda::value ||
                         array.device_type() == nb::device::cuda_managed::value;
  if (is_on_gpu && device_ != Device::kCuda)
    refuse(name, fmt::format(R"(is on a GPU, but the {0} is not; make the {0} with device="cuda")",
                             kind_));
  if (is_on_gpu && array.device_id() != 0)
    refuse(name,
           fmt::format("is not on the first GPU, where the {} is; choose with CUDA_VISIBLE_DEVICES",
                       kind_));
  if (!is_on_gpu && array.device_type() != nb::device::cpu::value &&
      array.device_type() != nb::device::cuda_host::value)
    refuse(name, "is on a device that is neither the CPU nor an NVIDIA GPU");
  // NOLINTNEXTLINE(*-const-cast): only outputs are written
  Matrix matrix{const_cast<void*>(array.data()), 1, 1, 1, 0, is_double, is_on_gpu};
  if (array.ndim() > 0) {
    matrix.rows = array.shape(0);
    matrix.row_stride = array.stride(0);
  }
  if (array.ndim() > 1) {
    matrix.columns = array.shape(1);
    matrix.column_stride = array.stride(1);
  }
  return matrix;
}

std::vector<Matrix> Layer::checked(const Arrays& inputs) const {
  check_shapes(mapped(inputs, shape_of));
  return by_index(inputs.size(), [&](Index k) { return input(inputs_.at(k), inputs[k]); });
}

Matrix Layer::output(const AnyArray& array, const Shape& shape) const {
  require_shape("out", shape_of(array), shape);
  const Matrix matrix = input("out", array);
  const bool has_gaps =
      (matrix.rows > 1 && std::cmp_not_equal(matrix.row_stride, matrix.columns)) ||
      (matrix.rows > 0 && matrix.columns > 1 && matrix.column_stride != 1);
  if (matrix.is_double || has_gaps) refuse("out", "must hold float32, and be contiguous");
  return matrix;
}

void bind_layer(nb::module_& module) {
  nb::class_<Layer>(module, "Layer")
      .def_prop_ro("warnings", &Layer::warnings)
      .def_prop_ro("output_shapes", &Layer::output_shapes)
      .def("check_shapes", &Layer::check_shapes)
      .def("forward", &Layer::forward, nb::arg().noconvert(), nb::arg().noconvert(),
           nb::arg().none(), nb::arg("origin") = Origin{})
      .def("pull_back", &Layer::pull_back, nb::arg().noconvert(), nb::arg().noconvert(),
           nb::arg().noconvert(), nb::arg().none(), nb::arg("origin") = Origin{});
}

}  // namespace bumpfit::python
