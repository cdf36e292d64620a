// Recovers a surface from its slopes alone, a loss that the program bumpfit does not have.
#include <algorithm>
#include <bumpfit/height_field.hpp>
#include <cmath>
#include <iostream>

namespace {

using bumpfit::HeightField;

constexpr std::size_t kSide = 128;
constexpr int kSteps = 400;

std::vector<HeightField::Point> grid(std::size_t side) {
  std::vector<HeightField::Point> points;
  const auto place = [side](std::size_t k) {
    return (static_cast<double>(k) + 0.5) / static_cast<double>(side);
  };
  points.reserve(side * side);
  for (std::size_t i = 0; i < side * side; ++i)
    points.push_back({place(i % side), place(i / side)});
  return points;
}

/// The squared error of the steps between neighbours. Sets its gradient by each height.
double slope_loss(const std::vector<double>& heights, const std::vector<double>& truth,
                  std::vector<double>& gradient) {
  double loss = 0;
  gradient.assign(heights.size(), 0);
  const auto compare = [&](std::size_t from, std::size_t to) {
    const double error = (heights[to] - heights[from]) - (truth[to] - truth[from]);
    loss += error * error;
    gradient[to] += 2 * error;
    gradient[from] -= 2 * error;
  };
  for (std::size_t i = 0; i < heights.size(); ++i) {
    if (i % kSide > 0) compare(i - 1, i);
    if (i >= kSide) compare(i - kSide, i);
  }
  return loss;
}

}  // namespace

int main() {
  const std::vector<HeightField::Point> points = grid(kSide);
  std::vector<double> truth;
  truth.reserve(points.size());
  for (const HeightField::Point p : points)
    truth.push_back(0.1 * std::sin(7 * p.x) * std::cos(5 * p.y));

  std::vector<HeightField::Bump> bumps;
  for (const HeightField::Point center : grid(6)) bumps.push_back({center, 0, 0.12, 0.12});
  HeightField::Options options;
  options.height_scale = 0.1;
  HeightField field(points, bumps, options);

  std::vector<double> gradient;
  const double first = slope_loss(field.heights(), truth, gradient);
  double loss = first;
  for (int step = 0; step < kSteps; ++step) {
    field.step(field.pull_back(gradient), 0.02 * std::min(2.0 * (kSteps - step) / kSteps, 1.0));
    loss = slope_loss(field.heights(), truth, gradient);
  }
  std::cout << "the loss fell from " << first << " to " << loss << "\n";
  return loss < first / 100 ? 0 : 1;
}
