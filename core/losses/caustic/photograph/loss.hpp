// The loss of a photograph: the error of the facets' light as the best camera would record it.
#pragma once

#include "core/losses/caustic/scene.hpp"
#include "core/optics/camera.hpp"
#include "core/optics/facet_renderer.hpp"

namespace bumpfit {

struct PhotographLoss {
  int columns = 0, rows = 0;
  std::vector<PhotoPixel> pixels;
  Both<FacetRays> rays;  ///< The second ones have the slopes of wide_triangles().
  double darkest = 0;    ///< All but a few pixels are brighter.
  double variance = 1;
  double exposure = 0;

  PhotographLoss(const CausticScene& scene, const MovingSurface& surface);

  /// The wide facets double the cost, and matter only once the bumps are nearly right.
  static bool extrapolates(double relaxation) { return relaxation == 0; }
  [[nodiscard]] CameraPrior prior(double relaxation) const;
  [[nodiscard]] Stiffness stiffness(LossForm) const;
  [[nodiscard]] double ray_count() const { return static_cast<double>(rays[0].rays.size()); }

  template <class Exec, class Real>
  class Operator;
};

template <class Exec, class Real>
class PhotographLoss::Operator final : public LossOperator<Real> {
 public:
  Operator(Exec& exec, const PhotographLoss& photo, double weight)
      : exec_(exec),
        photo_(photo),
        weight_(weight),
        lights_{Light(exec, photo.rays[0]), Light(exec, photo.rays[1])},
        pixels_(upload(exec, photo.pixels)),
        spread_(upload(exec, photo.rays[0].spread)),
        pixel_gradient_(allocate<Real>(exec, photo.rays[0].film_size())),
        errors_(allocate<double>(exec, photo.pixels.size())),
        half_blurred_(allocate<double>(exec, photo.pixels.size())),
        scalars_(upload(exec, std::vector<double>(2))),
        image_(allocate<double>(exec, photo.pixels.size())),
        rows_(allocate<BlurJet>(exec, photo.pixels.size())),
        taps_(allocate<BlurJet>(exec, Camera::kTaps)),
        camera_(allocate<Camera>(exec, 1)),
        sums_(allocate<CameraSums>(exec, 1)) {}

  void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) override {
    // Newton's method mostly takes five rounds, and a few more if the blur is far from one pixel.
    constexpr int kMostRounds = 12;
    TransportSetting setting = photo_.rays[0].setting;
    setting.weight = weight_;
    // Light that strays or is reflected costs nothing, since the real part may lose it too.
    setting.form = {this->relaxation_, photo_.rays[0].ramp()};

    const std::size_t lights = PhotographLoss::extrapolates(this->relaxation_) ? 2 : 1;
    // Going all the way would also sharpen the light, and make the lenslets too tall.
    constexpr double kExtrapolation = 0.85;
    const double extrapolation = lights == 2 ? kExtrapolation : 0;
    const CameraPrior prior = photo_.prior(this->relaxation_);
    const CameraViews v{photo_.columns, photo_.rows, pixels_.view(), camera_.view(), taps_.view()};
    const auto film = [&](std::size_t k) {
      return PhotoFilm{{setting.columns, setting.rows, spread_.view(), lights_[k].film.view()},
                       photo_.columns,
                       photo_.rows,
                       photo_.exposure};
    };
    const std::size_t count = photo_.pixels.size();

    for (std::size_t k = 0; k < lights; ++k)
      lights_[k].rays.render(setting, displacement, lights_[k].film.view());
    exec_.for_each(count, ExposeKernel{v, {film(0), film(1)}, extrapolation, prior, image_.view()});
    exec_.template join<BlurRowsKernel, CameraSumsKernel, CameraStepKernel>([&] {
      for (int round = 1; round <= kMostRounds; ++round) {
        exec_.for_each(count, BlurRowsKernel{v, image_.view(), rows_.view()});
        exec_.sum(count, CameraSumsKernel{v, rows_.view(), errors_.view()}, sums_.view());
        exec_.for_each(1, CameraStepKernel{v, prior, sums_.view(), round == kMostRounds});
      }
    });
    exec_.sum(count, PhotoErrorKernel{v, prior, errors_.view()}, value);
    exec_.for_each(count, BlurAdjointKernel{v, true, errors_.view(), half_blurred_.view()});
    exec_.for_each(count, BlurAdjointKernel{v, false, half_blurred_.view(), errors_.view()});
    for (std::size_t k = 0; k < lights; ++k) {
      exec_.for_each(pixel_gradient_.view().size(),
                     ExposeAdjointKernel<Real>{film(k), k == 1 ? -extrapolation : 1 + extrapolation,
                                               v.camera, errors_.view(), pixel_gradient_.view()});
      // The light is not normalised and the rays have no cost of their own, so both scalars stay 0.
      lights_[k].rays.pull_back(setting, {pixel_gradient_.view(), scalars_.view().first(1)},
                                displacement, gradient, scalars_.view().slice(1, 1));
    }
  }

 private:
  struct Light {
    FacetRenderer<Exec, Real> rays;
    Buffer<Exec, std::int64_t> film;

    Light(Exec& exec, const FacetRays& from)
        : rays(exec, from), film(upload(exec, std::vector<std::int64_t>(from.film_size()))) {}
  };

  Exec& exec_;
  const PhotographLoss& photo_;
  double weight_;
  Both<Light> lights_;
  Buffer<Exec, PhotoPixel> pixels_;
  Buffer<Exec, SpreadTap> spread_;
  Buffer<Exec, Real> pixel_gradient_;
  Buffer<Exec, double> errors_, half_blurred_, scalars_, image_;
  Buffer<Exec, BlurJet> rows_, taps_;
  Buffer<Exec, Camera> camera_;
  Buffer<Exec, CameraSums> sums_;
};

}  // namespace bumpfit
