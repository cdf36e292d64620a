// A caustic with no target, as a layer from a caller's heights to the image.
#pragma once

#include "core/field/array_access.hpp"
#include "core/geometry/domain.hpp"
#include "core/losses/loss.hpp"
#include "core/optics/facet_renderer.hpp"

namespace bumpfit {

/// The rays of a caustic of spots, whose film is the image.
struct RenderModel {
  const FacetRays& rays;
  const Domain& domain;
  double displacement;  ///< A displacement of 1 is this high.

  [[nodiscard]] std::size_t columns() const { return rays.setting.columns - 2 * rays.margin; }
  [[nodiscard]] std::size_t rows() const { return rays.setting.rows - 2 * rays.margin; }
};

/// The loss must be a caustic of spots.
const FacetRays& rays_of_spots(const Loss& loss);

namespace render_kernels {

struct ReadHeights {
  View<const Index> vertices;
  View<const float> heights;
  float per_displacement;
  View<float> displacement;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    displacement.set(i, per_displacement * heights[vertices[i]]);
  }
};

struct WriteGradient {
  View<const Index> vertices;
  View<const float> by_displacement;
  float per_displacement;
  View<float> by_heights;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    by_heights.set(vertices[i], per_displacement * by_displacement[i]);
  }
};

/// The image is the film without its margin, and has its first row at the top.
struct Crop {
  FilmViews film;
  int margin;

  /// Returns the image's pixel at one of the film's, or -1 on the margin.
  [[nodiscard]] BUMPFIT_INLINE int pixel_at(std::size_t i) const {
    const int columns = film.columns - 2 * margin;
    const int x = static_cast<int>(i) % film.columns - margin;
    const int y = film.rows - 1 - margin - static_cast<int>(i) / film.columns;
    return x >= 0 && x < columns && y >= 0 && y < film.rows - 2 * margin ? y * columns + x : -1;
  }
};

/// This and its adjoint have an item for each pixel of the film.
struct Develop {
  Crop crop;
  View<float> image;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const int pixel = crop.pixel_at(i);
    if (pixel < 0) return;
    const double light = crop.film.gather(i, -1, TotalLightKernel{crop.film.light});
    image.set(pixel, static_cast<float>(light / kWholeLight));
  }
};

struct DevelopAdjoint {
  Crop crop;
  View<const float> by_image;
  View<float> by_film;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    by_film.set(i, static_cast<float>(crop.film.gather(i, 1, [&](std::size_t k) {
                  const int pixel = crop.pixel_at(k);
                  return pixel < 0 ? 0.0 : by_image[pixel];
                })));
  }
};

}  // namespace render_kernels

/// Its input is added to the height of each vertex of the mesh that moves. Its output is each
/// pixel's share of the light that the undisplaced part takes in.
template <class Exec>
class RenderLayer final : public ArrayLayer {
 public:
  explicit RenderLayer(const RenderModel& model)
      : setting_(model.rays.setting),
        margin_(model.rays.margin),
        per_displacement_(static_cast<float>(1 / model.displacement)),
        renderer_(exec_, model.rays),
        vertices_(upload(exec_, model.domain.vertices)),
        spread_(upload(exec_, model.rays.spread)),
        light_(upload(exec_, model.rays.blank_film())),
        by_film_(allocate<float>(exec_, light_.view().size())),
        displacement_(allocate<float>(exec_, model.domain.vertices.size())),
        by_displacement_(allocate<float>(exec_, model.domain.vertices.size())),
        sums_(upload(exec_, std::vector<double>(2))) {
    // Bilinear bins have a gradient everywhere, and the least beat between rays and pixels.
    setting_.form = {.relaxation = 1};
  }

  void forward(const ArrayCall& call, Matrices outputs) override {
    access_.on_stream(call.stream, [&] {
      exec_.fill(light_.view(), std::int64_t{0});
      renderer_.render(setting_, load(call), light_.view());
      exec_.for_each(light_.view().size(),
                     render_kernels::Develop{crop(), access_.output(outputs[0], image_)});
      access_.deliver(outputs[0], image_);
    });
  }

  void pull_back(const ArrayCall& call, Matrices by_outputs, Matrices by_inputs) override {
    access_.on_stream(call.stream, [&] {
      const View<const float> displacement = load(call);
      const View<const float> by_image = access_.checked("image_gradient", by_outputs[0], image_);
      exec_.for_each(by_film_.view().size(),
                     render_kernels::DevelopAdjoint{crop(), by_image, by_film_.view()});
      exec_.fill(by_displacement_.view(), 0.0F);
      renderer_.recall(displacement);
      renderer_.pull_back(setting_, {by_film_.view(), sums_.view().first(1)}, displacement,
                          by_displacement_.view(), sums_.view().slice(1, 1));
      const View<float> by_heights = access_.output(by_inputs[0], heights_);
      exec_.fill(by_heights, 0.0F);
      exec_.for_each(displacement.size(),
                     render_kernels::WriteGradient{vertices_.view(), by_displacement_.view(),
                                                   per_displacement_, by_heights});
      access_.deliver(by_inputs[0], heights_);
    });
  }

 private:
  View<const float> load(const ArrayCall& call) {
    const View<const float> heights = access_.checked("heights", call.inputs[0], heights_);
    exec_.for_each(displacement_.view().size(),
                   render_kernels::ReadHeights{vertices_.view(), heights, per_displacement_,
                                               displacement_.view()});
    return displacement_.view();
  }

  render_kernels::Crop crop() {
    return {{setting_.columns, setting_.rows, spread_.view(), light_.view()}, margin_};
  }

  Exec exec_;
  ArrayAccess<Exec> access_{exec_};
  TransportSetting setting_;
  int margin_;
  float per_displacement_;
  FacetRenderer<Exec, float> renderer_;
  Buffer<Exec, Index> vertices_;
  Buffer<Exec, SpreadTap> spread_;
  Buffer<Exec, std::int64_t> light_;
  Buffer<Exec, float> by_film_, displacement_, by_displacement_;
  /// The first is the mean gradient, which stays 0. The second takes the rays' own cost, unread.
  Buffer<Exec, double> sums_;
  typename ArrayAccess<Exec>::Slot heights_, image_;
};

}  // namespace bumpfit
