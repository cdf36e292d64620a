// bumpfit._core.Layer: an ArrayLayer on any arrays that speak DLPack.
#pragma once

#include <mutex>
#include <string>

#include "bindings/python/module.hpp"
#include "kernels/devices.hpp"

namespace bumpfit::python {

/// Nothing is asked of these, because nanobind would copy an array that does not fit.
using AnyArray = nb::ndarray<nb::ro>;
using Arrays = std::vector<AnyArray>;
using Origin = std::array<double, 2>;
using Shape = std::vector<std::size_t>;

[[noreturn]] void refuse(const char* name, const std::string& problem);
/// Writes a shape as Python does.
std::string text_of(const Shape& shape);
void require_shape(const char* name, const Shape& shape, const Shape& wanted);

/// A call may leave out the last inputs and outputs, where its ArrayLayer allows that.
class Layer {
 public:
  virtual ~Layer() = default;

  /// Checks those of the inputs. A compiler knows them before it has any values.
  virtual void check_shapes(const std::vector<Shape>& shapes) const = 0;
  [[nodiscard]] std::vector<Shape> output_shapes() const;
  [[nodiscard]] std::vector<std::string> warnings() const { return notes_.warnings; }

  void forward(const Arrays& inputs, const Arrays& outputs, StreamHandle stream, Origin origin);
  void pull_back(const Arrays& inputs, const Arrays& by_outputs, const Arrays& by_inputs,
                 StreamHandle stream, Origin origin);

 protected:
  struct Output {
    const char* gradient;  ///< Messages call its gradient this.
    Shape shape;
  };

  /// `kind` is what messages call the layer. A derived class sets the last two members below.
  Layer(const char* kind, const std::string& device, std::vector<const char*> inputs);

  Device device_;
  std::vector<const char*> inputs_;
  Notes notes_;
  std::vector<Output> outputs_;
  std::unique_ptr<ArrayLayer> layer_;

 private:
  [[nodiscard]] Matrix input(const char* name, const AnyArray& array) const;
  [[nodiscard]] std::vector<Matrix> checked(const Arrays& inputs) const;
  [[nodiscard]] Matrix output(const AnyArray& array, const Shape& shape) const;

  const char* kind_;
  std::mutex mutex_;
};

}  // namespace bumpfit::python
