// A sandbox for designs that show pictures.
#pragma once

#include <optional>

#include "core/inspect/verify.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {

class Workshop : public Sandbox {
 public:
  /// stored(right, down) gives 0 to 1 at a pixel's middle; both run from 0 to 1.
  void write_picture(const std::string& name, int columns, int rows,
                     const std::function<double(double, double)>& stored);

  /// A sheet of quads. place(u, v) has both from 0 to 1; a quad that lacks a corner is left out.
  void write_sheet(const std::string& name, int columns, int rows,
                   const std::function<std::optional<Vec3>(double, double)>& place);

  /// Saves the config as c.json, runs the command on it into o/ and returns the report.
  nlohmann::json run(const std::string& command, const std::string& config);

  /// The same for a run that must fail, and so write no part.
  nlohmann::json run_failing(const std::string& command, const std::string& config);

  /// What `verify` finds in o/surface.obj, under c.json or the config given.
  Verification check_export(const std::string& config = "");

  /// The one line that a config is refused with, or what else happened.
  std::string refusal(const std::string& config);
};

double score_of(const LossCheck& check, std::string_view name);

/// Right and down from the corner of an image, in pixels.
Point centroid(const std::vector<double>& image, std::size_t columns);

/// 1 on a letter F in the upper left of the unit square, else 0.
double letter_f(double right, double down);

}  // namespace bumpfit::test
