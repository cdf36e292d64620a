#include "app/console.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "core/base/text.hpp"

namespace bumpfit {
namespace {

/// A closed standard error must not end a run, so failures are ignored.
void put(std::string_view text) { std::ignore = std::fwrite(text.data(), 1, text.size(), stderr); }

void put_line(std::string_view line) { put(plain_text(line) + "\n"); }

bool has_terminal() {
  const char* term = std::getenv("TERM");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  return isatty(STDERR_FILENO) != 0 && (term == nullptr || std::string_view(term) != "dumb");
}

int terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string duration(double seconds) {
  const auto whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

}  // namespace

void print_error(std::string_view message) { put_line(fmt::format("error: {}", message)); }

void print_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

Console::Console(bool quiet) : quiet_(quiet), is_terminal_(has_terminal()) {}

void Console::say(std::string_view message) {
  end_progress();
  if (!quiet_) put_line(message);
}

void Console::show(const Notes& notes) {
  for (; shown_remarks_ < notes.remarks.size(); ++shown_remarks_)
    say(notes.remarks[shown_remarks_]);
  for (; shown_warnings_ < notes.warnings.size(); ++shown_warnings_) {
    end_progress();
    put_line("warning: " + notes.warnings[shown_warnings_]);
  }
}

void Console::progress(const StepSummary& status) {
  if (quiet_) return;
  if (!run_) {
    run_.emplace();
    first_step_ = status.step;
  }
  const double seconds = run_->seconds();
  const double share = static_cast<double>(status.step) / std::max(status.steps, 1);
  const double left =
      seconds / std::max(status.step - first_step_, 1) * (status.steps - status.step);
  const std::string text =
      fmt::format("step {}/{}  {}loss {:.4e}  {} left", status.step, status.steps,
                  status.bumps > 0 ? fmt::format("{} bumps  ", status.bumps) : "", status.objective,
                  duration(left));
  if (is_terminal_) {
    const int columns = terminal_width() - 1;
    const int width = std::clamp(columns - 64, 5, 40);
    const auto done = static_cast<int>(share * width);
    const std::string bar = fmt::format("[{:#<{}}{:.<{}}] {}", "", done, "", width - done, text);
    put("\r" + bar.substr(0, columns) + "\x1B[K");
    bar_is_showing_ = true;
  } else if (static_cast<int>(10 * share) > last_line_tenth_ || seconds > last_line_seconds_ + 10) {
    put_line(text);
    last_line_tenth_ = static_cast<int>(10 * share);
    last_line_seconds_ = seconds;
  }
}

void Console::end_progress() {
  if (bar_is_showing_) put("\r\x1B[K");
  bar_is_showing_ = false;
}

}  // namespace bumpfit
