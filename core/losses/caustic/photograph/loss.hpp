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
  /// Many pixels get none of the part's light, so they tell the camera's bias, however large it is.
  bool is_dark_around;
  double darkest = 0;  ///< All but a few pixels are brighter.
  double variance = 1;
  double exposure = 0;

  PhotographLoss(const CausticScene& scene, const MovingSurface& surface);

  /// The wide facets double the cost, and matter only once the bumps are nearly right.
  static bool extrapolates(double relaxation) { return relaxation == 0; }
  [[nodiscard]] CameraPrior prior(double relaxation) const;
  [[nodiscard]] Stiffness stiffness(LossForm) const;
  [[nodiscard]] double ray_count() const { return static_cast<double>(rays[0].rays.size()); }

  template <class Exec, class Real>
  struct Operator;
};

template <class Exec, class Real>
struct PhotographLoss::Operator {
  Exec& exec;
  const PhotographLoss& loss;
  double weight;
  std::size_t count = loss.pixels.size();
  Both<FacetRenderer<Exec, Real>> renderers{{{exec, loss.rays[0]}, {exec, loss.rays[1]}}};
  Both<Buffer<Exec, std::int64_t>> films{upload(exec, loss.rays[0].blank_film()),
                                         upload(exec, loss.rays[1].blank_film())};
  Buffer<Exec, PhotoPixel> pixels = upload(exec, loss.pixels);
  Buffer<Exec, SpreadTap> spread = upload(exec, loss.rays[0].spread);
  Buffer<Exec, Real> pixel_gradient = allocate<Real>(exec, films[0].view().size());
  Buffer<Exec, double> errors = allocate<double>(exec, count);
  Buffer<Exec, double> half_blurred = allocate<double>(exec, count);
  Buffer<Exec, double> scalars = upload(exec, std::vector<double>(2));
  Buffer<Exec, double> image = allocate<double>(exec, count);
  Buffer<Exec, BlurJet> rows = allocate<BlurJet>(exec, count);
  Buffer<Exec, BlurJet> taps = allocate<BlurJet>(exec, Camera::kTaps);
  Buffer<Exec, Camera> camera = allocate<Camera>(exec, 1);
  Buffer<Exec, CameraSums> sums = allocate<CameraSums>(exec, 1);
  double relaxation = 0;

  void set_form(LossForm form) { relaxation = form.relaxation; }

  void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) {
    // Newton's method mostly takes five rounds, and a few more if the blur is far from one pixel.
    constexpr int kMostRounds = 12;
    TransportSetting setting = loss.rays[0].setting;
    setting.weight = weight;
    // Light that strays or is reflected costs nothing, since the real part may lose it too.
    setting.form.relaxation = relaxation;

    const std::size_t lights = PhotographLoss::extrapolates(relaxation) ? 2 : 1;
    // Going all the way would also sharpen the light, and make the lenslets too tall.
    constexpr double kExtrapolation = 0.85;
    const double extrapolation = lights == 2 ? kExtrapolation : 0;
    const CameraPrior prior = loss.prior(relaxation);
    const CameraViews v{loss.columns, loss.rows, pixels.view(), camera.view(), taps.view()};
    const auto film = [&](std::size_t k) {
      return PhotoFilm{{setting.columns, setting.rows, spread.view(), films[k].view()},
                       loss.columns,
                       loss.rows,
                       loss.exposure};
    };

    for (std::size_t k = 0; k < lights; ++k)
      renderers[k].render(setting, displacement, films[k].view());
    exec.for_each(count, ExposeKernel{v, {film(0), film(1)}, extrapolation, prior, image.view()});
    exec.template join<BlurRowsKernel, CameraSumsKernel, CameraStepKernel>([&] {
      for (int round = 1; round <= kMostRounds; ++round) {
        exec.for_each(count, BlurRowsKernel{v, image.view(), rows.view()});
        exec.sum(count, CameraSumsKernel{v, rows.view(), errors.view()}, sums.view());
        exec.for_each(1, CameraStepKernel{v, prior, sums.view(), round == kMostRounds});
      }
    });
    exec.sum(count, PhotoErrorKernel{v, prior, errors.view()}, value);
    exec.for_each(count, BlurAdjointKernel{v, true, errors.view(), half_blurred.view()});
    exec.for_each(count, BlurAdjointKernel{v, false, half_blurred.view(), errors.view()});
    for (std::size_t k = 0; k < lights; ++k) {
      exec.for_each(pixel_gradient.view().size(),
                    ExposeAdjointKernel<Real>{film(k), k == 1 ? -extrapolation : 1 + extrapolation,
                                              v.camera, errors.view(), pixel_gradient.view()});
      // The light is not normalised and the rays have no cost of their own, so both scalars stay 0.
      renderers[k].pull_back(setting, {pixel_gradient.view(), scalars.view().first(1)},
                             displacement, gradient, scalars.view().slice(1, 1));
    }
  }
};

}  // namespace bumpfit
