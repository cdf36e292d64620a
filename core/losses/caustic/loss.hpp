// The caustic loss: how far the light that a lens or mirror throws on a screen is from a picture.
#pragma once

#include "core/losses/caustic/operator.hpp"

namespace bumpfit {

struct CausticSettings;

class CausticLoss final : public Loss {
 public:
  static const LossType kType;

  CausticLoss(const CausticScene& scene, const MovingSurface& surface, double clearance);
  CausticLoss(const LossContext& context, const CausticSettings& settings);

  [[nodiscard]] Stiffness stiffness(double softness) const override {
    return rays_.stiffness(softness);
  }
  [[nodiscard]] std::vector<Point> sites(Point tilt) const override;
  [[nodiscard]] std::optional<std::string> obstacle(std::span<const Vec3> top) const override;
  void review(const Field& field, Notes& notes) const override;
  void accept(const Mesh& part, Axis up, const std::string& name, Notes& notes) const override;
  [[nodiscard]] LossCheck check(const Part& part, Notes& notes) const override;
  [[nodiscard]] std::vector<SweepStop> sweep(const Surface& top) const override;
  [[nodiscard]] std::vector<Panel> panels(const LossCheck& check, const Domain&,
                                          const std::vector<double>&) const override;
  [[nodiscard]] std::vector<SceneFile> scene(const Surface& top, double underside, Axis up,
                                             const std::string& solid_name) const override;

  template <class Exec, class Real>
  struct Operator final : CausticOperator<Exec, Real> {
    Operator(Exec& exec, const CausticLoss& loss, double weight)
        : CausticOperator<Exec, Real>(exec, loss.rays_, weight) {}
  };

 private:
  CausticScene scene_;
  CausticRays rays_;
  std::string key_, screen_key_, units_;
  bool is_first_ = true;  ///< Of several caustics, the first decides how the design starts.
  double cap_area_ = 0;   ///< If the bumps are spherical caps, they share this area.
};

}  // namespace bumpfit
