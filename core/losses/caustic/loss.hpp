// The caustic loss: how far the light that a lens or mirror throws on a screen is from a picture.
#pragma once

#include "core/losses/caustic/clearance.hpp"
#include "core/losses/caustic/operator.hpp"
#include "core/losses/caustic/photo_operator.hpp"
#include "core/losses/caustic/picture_operator.hpp"

namespace bumpfit {

struct CausticSettings;

class CausticLoss final : public Loss {
 public:
  static const LossType kType;

  /// With a `spacing` of the vertices it renders the scene's wall picture, and else spots.
  CausticLoss(const CausticScene& scene, const MovingSurface& surface, double clearance,
              std::optional<double> spacing);
  CausticLoss(const LossContext& context, const CausticSettings& settings);

  [[nodiscard]] Stiffness stiffness(LossForm form) const override {
    if (scene_.photograph) return photo_.stiffness();
    return picture_.levels.empty() ? rays_.stiffness(form.relaxation) : picture_.stiffness(form);
  }
  [[nodiscard]] std::vector<Point> sites(Point tilt) const override;
  [[nodiscard]] std::optional<std::string> obstacle(std::span<const Vec3> top) const override;
  void review(const Field& field, Notes& notes) const override;
  void accept(const Mesh& part, Axis up, const std::string& name) const override;
  [[nodiscard]] LossCheck check(const Part& part, Notes& notes) const override;
  [[nodiscard]] Raster residual(const Surface&, const LossCheck& check) const override {
    return scene_.photograph ? scene_.target.residual(scene_.photograph->light, check.fine_image)
                             : scene_.target.residual(scene_.target.picture, check.image);
  }
  [[nodiscard]] std::vector<SweepStop> sweep(const Surface& top) const override;
  [[nodiscard]] std::vector<Panel> panels(const LossCheck& check, const Domain&,
                                          const std::vector<double>&) const override;
  [[nodiscard]] std::vector<Instruction> instructions(double underside, Axis up,
                                                      const std::string& units) const override;
  [[nodiscard]] std::vector<SceneFile> scene(const Surface& top, double underside, Axis up,
                                             const std::string& solid_name) const override;

  template <class Exec, class Real>
  class Operator final : public LossOperator<Real> {
   public:
    Operator(Exec& exec, const CausticLoss& loss, double weight)
        : exec_(exec),
          stiffness_(loss.clearance_.stiffness),
          weight_(weight),
          floor_(upload(exec, loss.clearance_.floor)),
          parts_(allocate<double>(exec, 2)) {
      if (loss.scene_.photograph) {
        light_ = std::make_unique<PhotoOperator<Exec, Real>>(exec, loss.photo_, weight);
      } else if (loss.picture_.levels.empty()) {
        light_ = std::make_unique<SpotOperator<Exec, Real>>(exec, loss.rays_, weight);
      } else {
        light_ = std::make_unique<PictureOperator<Exec, Real>>(exec, loss.picture_, weight);
      }
    }

    void set_form(LossForm form) override { light_->set_form(form); }

    void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) override {
      if (floor_.view().size() == 0) return light_->evaluate(displacement, gradient, value);
      light_->evaluate(displacement, gradient, parts_.view().first(1));
      exec_.sum(displacement.size(),
                ClearanceKernel<Real>{floor_.view(), stiffness_, weight_, displacement, gradient},
                parts_.view().slice(1, 1));
      block_sum(exec_, parts_.view(), 2, value);
    }

   private:
    Exec& exec_;
    double stiffness_, weight_;
    Buffer<Exec, float> floor_;
    Buffer<Exec, double> parts_;
    std::unique_ptr<LossOperator<Real>> light_;
  };

 private:
  CausticScene scene_;
  Clearance clearance_;
  /// A smooth surface that is designed for a picture has the first. Spots and the creases of
  /// lenslets have the second, and a photograph has the third.
  PictureLevels picture_;
  CausticRays rays_;
  PhotoTarget photo_;
  bool may_be_photograph_ = false;  ///< Its picture looks like one, but the config does not say so.
  std::string key_, screen_key_, units_;
  bool is_first_ = true;     ///< Of several caustics, the first decides how the design starts.
  double cap_area_ = 0;      ///< If the bumps are spherical caps, they share this area.
  bool draws_dots_ = false;  ///< Each bump is a lenslet, which draws one dot.
};

}  // namespace bumpfit
