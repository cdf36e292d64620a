// Messages and progress, on standard error.
#pragma once

#include <optional>
#include <string_view>

#include "core/base/errors.hpp"
#include "core/base/stopwatch.hpp"
#include "core/solve/observer.hpp"

namespace bumpfit {

void print_error(std::string_view message);

/// Prints to standard output. Throws if it cannot be written.
void print_result(std::string_view text);

class Console {
 public:
  explicit Console(bool quiet);

  /// Prints a line, unless the console is quiet.
  void say(std::string_view message);
  /// Prints whatever was added to the notes since the last call.
  void show(const Notes& notes);

  /// Draws a bar on a terminal. Elsewhere it prints a line each tenth of the run or ten seconds.
  void progress(const StepSummary& status);
  void end_progress();

 private:
  bool quiet_;
  bool is_terminal_;
  bool bar_is_showing_ = false;
  std::size_t shown_remarks_ = 0;
  std::size_t shown_warnings_ = 0;
  std::optional<Stopwatch> run_;
  int first_step_ = 0;
  double last_line_seconds_ = 0;
  int last_line_tenth_ = 0;
};

}  // namespace bumpfit
