// What the readers of the two photometric formats share.
#pragma once

#include <filesystem>

#include "core/io/files/text_cells.hpp"
#include "core/optics/photometry.hpp"

namespace bumpfit {

/// Hands out a file's fields in order, each with its line. Failures throw InputError.
class TableFields {
 public:
  /// No count of angles may be larger.
  static constexpr int kMostAngles = 10'000;

  TableFields(std::filesystem::path file, std::vector<Line> fields)
      : file_(std::move(file)), fields_(std::move(fields)) {}

  /// `what` names the field in a message.
  std::string_view text(std::string_view what);
  double number(std::string_view what, Range allowed = {});
  std::size_t count(std::string_view what, int least, int most = kMostAngles);
  /// They must rise, from 0 to at most `most` degrees.
  std::vector<double> angles(std::string_view what, std::size_t count, double most);
  std::vector<double> intensities(std::size_t count, double factor);
  /// Refuses a number after the table, which means that a count is wrong.
  void finish();
  /// Names the line of the last field.
  [[noreturn]] void fail(const std::string& problem) const;

 private:
  std::filesystem::path file_;
  std::vector<Line> fields_;
  std::size_t next_ = 0;
};

/// The planes in which a lamp is its own mirror image.
struct TableMirrors {
  bool at_0 = false;
  bool at_90 = false;
};

/// Returns the table with its planes mirrored, and carried on beyond 0 and 360 degrees.
Photometry all_round(const Photometry& stored, TableMirrors mirrors);

/// The fields are the numbers after the line "TILT=", whose value is `tilt`.
Photometry parse_ies(TableFields fields, std::string_view tilt);
/// The fields are the file's lines.
Photometry parse_eulumdat(TableFields fields);

}  // namespace bumpfit
