// bumpfit._core.Given: the parts of a config that its JSON cannot hold.
#pragma once

#include "bindings/python/module.hpp"
#include "core/io/config/read_config.hpp"

namespace bumpfit::python {

using Faces = nb::ndarray<const Index, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

/// What a dict holds in place of files, and its functions. The package has checked their shapes.
struct Given {
  GivenInputs inputs;
  std::map<std::size_t, nb::callable> functions;

  void add_array(const std::string& name, const Doubles& values, char kind, std::size_t size) {
    inputs[name] = NumberArray{{values.shape_ptr(), values.shape_ptr() + values.ndim()},
                               {kind, size},
                               {values.data(), values.data() + values.size()}};
  }

  void add_mesh(const std::string& name, const Doubles& vertices, const Faces& faces) {
    Mesh mesh;
    for (const double* p = vertices.data(); p < vertices.data() + vertices.size(); p += 3)
      mesh.positions.push_back({p[0], p[1], p[2]});
    for (std::size_t i = 0; i < faces.size(); ++i) {
      mesh.corners.push_back(faces.data()[i]);
      if ((i + 1) % faces.shape(1) == 0) mesh.end_face();
    }
    inputs[name] = std::move(mesh);
  }
};

}  // namespace bumpfit::python
