// bumpfit._core.Job: a design, its run and its outputs. Every long call lets go of the GIL.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/cpp/names.hpp"
#include "bindings/python/given.hpp"
#include "core/base/groups.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/inspect/verdict.hpp"
#include "core/io/config/read_config.hpp"
#include "core/io/config/write_config.hpp"
#include "core/io/export/output_folder.hpp"
#include "core/io/export/report.hpp"
#include "core/io/files/output_file.hpp"
#include "core/io/preview/preview.hpp"

namespace bumpfit::python {
namespace {

namespace fs = std::filesystem;

/// It borrows the callable, as a reference that Python cannot see would keep cycles alive. The job
/// calls it only until its run ends.
LossFunction wrapped(nb::handle callable) {
  return [callable](std::span<const double> heights, std::span<double> gradient) {
    const nb::gil_scoped_acquire locked;
    const auto [value, values] = nb::cast<std::pair<double, Doubles>>(
        callable(to_numpy(std::vector(heights.begin(), heights.end()), {heights.size()})));
    std::copy_n(values.data(), std::min(values.size(), gradient.size()), gradient.begin());
    return value;
  };
}

nb::object table_of(const Field& field) {
  constexpr std::size_t kColumns = 8;
  std::vector<double> table;
  for (const Bump& b : field.bumps)
    table.insert(table.end(), {b.center.x, b.center.y, b.amplitude, b.radius_u, b.radius_v, b.angle,
                               b.elliptical ? 1.0 : 0.0, b.conic});
  return to_numpy(std::move(table), {field.bumps.size(), kColumns});
}

nb::bytes bytes_of_text(const std::string& text) { return nb::bytes(text.data(), text.size()); }

class Job {
 public:
  Job(const std::optional<fs::path>& file, const std::string& text, const Given& given, bool fits)
      : fits_(fits) {
    Document document(file ? nlohmann::json() : nlohmann::json::parse(text));
    Spec spec = file ? read_config(*file) : read_config(document);
    for (const auto& [k, function] : given.functions) {
      if (!spec.losses.at(k).function)
        throw InputError(spec.name,
                         fmt::format(R"(losses.{}.function: needs "type": "custom")", k));
      spec.losses[k].function = wrapped(function);
    }
    const nb::gil_scoped_release unlocked;
    read_inputs(spec, notes_, given.inputs);
    design_ = prepare(std::move(spec), fits ? Purpose::kFit : Purpose::kApply, notes_);
  }

  void check_folder(const fs::path& folder) const { prepare_output_folder(folder, design_); }

  /// Calls on_step(step, steps, loss, losses, bumps), which returns whether to go on.
  void run(const std::string& device, const nb::callable& on_step, bool sees_every_step) {
    const SolveOptions options{device == "auto" ? Device::kAuto : device_named(device)};
    const auto observe = [&](const StepSummary& now) {
      double loss = 0;
      for (std::size_t k = 0; k < now.losses.size(); ++k)
        loss += design_.spec.losses[k].weight * now.losses[k];
      const nb::gil_scoped_acquire locked;
      return nb::cast<bool>(on_step(now.step, now.steps, loss,
                                    std::vector(now.losses.begin(), now.losses.end()),
                                    sees_every_step ? table_of(now.field()) : nb::none()));
    };
    const nb::gil_scoped_release unlocked;
    result_ = fits_ ? solve(design_, options, notes_, {{}, observe, sees_every_step})
                    : assess(design_, {design_.start}, notes_);
    mesh_ = displace(design_, result_);
  }

  /// Returns the report, with the scores of the mesh in memory.
  std::string check() {
    const nb::gil_scoped_release unlocked;
    Notes notes = notes_;
    verification_ = judge(design_, mesh_, centers_of(result_.field.bumps), result_.heights, notes);
    return report_json(design_, result_, verification_, {}, notes, clock_.seconds());
  }

  /// Returns the report. `saved` gives the file that each array of the config was saved to.
  std::string write(const fs::path& folder, const std::map<std::string, fs::path>& saved) {
    const nb::gil_scoped_release unlocked;
    Design design = design_;
    for (Input* input : design.spec.inputs()) {
      if (saved.contains(input->name)) input->name = saved.at(input->name).string();
    }
    const FolderLock lock(folder);
    Notes notes = notes_;
    Written written = write_outputs(folder, design, result_, notes, clock_);
    verification_ = std::move(written.verification);
    return written.report;
  }

  [[nodiscard]] nb::bytes preview() const {
    std::string png;
    {
      const nb::gil_scoped_release unlocked;
      png = preview_png(design_, mesh_, result_, verification_);
    }
    return bytes_of_text(png);
  }

  [[nodiscard]] std::vector<nb::bytes> remarks() const {
    return mapped(notes_.remarks, bytes_of_text);
  }
  [[nodiscard]] std::string config() const {
    return config_text(spec_with(design_, result_.field), "/");
  }
  [[nodiscard]] nb::object bumps() const { return table_of(result_.field); }

  [[nodiscard]] nb::object detail() const {
    const std::optional<DetailSpec> detail = spec_with(design_, result_.field).field.detail;
    if (!detail) return nb::none();
    const auto& amplitudes = std::get<Raster>(detail->file.data);
    return to_numpy(amplitudes.values, {amplitudes.rows, amplitudes.columns});
  }

  [[nodiscard]] nb::object vertices() const {
    std::vector<double> values;
    for (const Vec3& p : mesh_.positions) values.insert(values.end(), p.begin(), p.end());
    return to_numpy(std::move(values), {mesh_.positions.size(), 3});
  }

  [[nodiscard]] nb::object faces() const {
    std::vector<std::int32_t> corners;
    for (const Triangle& t : triangles_of(mesh_)) {
      for (const Index corner : t) corners.push_back(static_cast<std::int32_t>(corner));
    }
    const std::size_t count = corners.size() / 3;
    return to_numpy(std::move(corners), {count, 3});
  }

 private:
  Stopwatch clock_;
  bool fits_;
  Notes notes_;
  Design design_;
  Result result_;
  Mesh mesh_;
  std::optional<Verification> verification_;
};

}  // namespace

void bind_job(nb::module_& module) {
  nb::class_<Given>(module, "Given")
      .def(nb::init<>())
      .def("add_array", &Given::add_array)
      .def("add_mesh", &Given::add_mesh)
      .def("add_function", [](Given& given, std::size_t loss, const nb::callable& function) {
        given.functions[loss] = function;
      });
  nb::class_<Job>(module, "Job")
      .def(nb::init<const std::optional<fs::path>&, const std::string&, const Given&, bool>(),
           nb::arg().none(), nb::arg(), nb::arg(), nb::arg())
      .def("check_folder", &Job::check_folder)
      .def("run", &Job::run)
      .def("check", &Job::check)
      .def("write", &Job::write)
      .def("preview", &Job::preview)
      .def("remarks", &Job::remarks)
      .def("config", &Job::config)
      .def("bumps", &Job::bumps)
      .def("detail", &Job::detail)
      .def("vertices", &Job::vertices)
      .def("faces", &Job::faces);
}

}  // namespace bumpfit::python
