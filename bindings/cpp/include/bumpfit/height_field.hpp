// A differentiable height field of radial bumps, for programs with a loss of their own.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace bumpfit {

/// Bad arguments throw std::invalid_argument and change nothing. A device that is missing or fails
/// throws std::runtime_error. An object serves one thread at a time, and uses all cores itself.
class __attribute__((visibility("default"))) HeightField {
 public:
  struct Point {
    double x = 0;
    double y = 0;
  };

  /// In the points' units. It also holds a bump's gradient, member by member.
  struct Bump {
    Point center;
    double amplitude = 0;
    double radius = 0;
    double second_radius = 0;  ///< across the first; 0 for a bump that stays round
    double angle = 0;          ///< of the first radius, in degrees counter-clockwise from +x
  };

  /// The profile and the reduction are named as in a config.
  struct Options {
    std::string profile = "gaussian";
    std::string reduce = "sum";
    std::string device = "cpu";  ///< or "cuda"
    /// About how high the field will be. 0 takes the tallest of the constructor's bumps or, if all
    /// are flat, a hundredth of the points' extent.
    double height_scale = 0;
  };

  /// The points may come in any order. A sum of Gaussians is fastest if they form a regular grid.
  HeightField(const std::vector<Point>& points, const std::vector<Bump>& bumps);
  HeightField(const std::vector<Point>& points, const std::vector<Bump>& bumps,
              const Options& options);
  HeightField(HeightField&& other) noexcept;
  HeightField& operator=(HeightField&& other) noexcept;
  ~HeightField();

  [[nodiscard]] std::vector<Bump> bumps() const;
  /// Adam starts afresh.
  void set_bumps(const std::vector<Bump>& bumps);

  /// Per point, computed in floats.
  [[nodiscard]] std::vector<double> heights();

  /// From a loss's gradient by each height to its gradient by each bump.
  [[nodiscard]] std::vector<Bump> pull_back(const std::vector<double>& height_gradient);

  /// One step of Adam down such a gradient; an amplitude, radius, angle or center whose gradient is
  /// always 0 stays as it is. The rate has no unit: a center moves by about that share of its
  /// radius, and an amplitude by that share of the height scale or of half itself, whichever is
  /// more. 0.02 is a good start.
  void step(const std::vector<Bump>& gradient, double rate);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bumpfit
