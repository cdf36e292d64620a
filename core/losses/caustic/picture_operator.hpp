// The launches of one evaluation of a picture's caustic.
#pragma once

#include "core/base/primitives/layout.hpp"
#include "core/losses/caustic/picture_levels.hpp"

namespace bumpfit {

template <class Exec, class Real>
class PictureOperator final : public LossOperator<Real> {
 public:
  PictureOperator(Exec& exec, const PictureLevels& picture, double weight)
      : exec_(exec), picture_(picture), weight_(weight), runner_(exec, largest_canvas(picture)) {}

  void set_form(LossForm form) override {
    const std::size_t level = picture_.level_for(form);
    far_weight_ = picture_.far_weight(form);
    if (level_ && &level_->data == &picture_.levels[level]) return;
    level_.reset();
    level_ = std::make_unique<Level>(exec_, picture_.levels[level]);
  }

  void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) override {
    // The kernels that follow rays are heavy, and keep launches of their own.
    join<CompareKernel, HalveKernel, HalveAdjointKernel, CompareAdjointKernel, FilterAdjointKernel,
         NodeGradientKernel>([&] { launch(displacement, gradient, value); });
  }

 private:
  template <template <class> class... Kernels, class Launches>
  void join(const Launches& launches) {
    exec_.template join<SparseProductKernel<Real>, TakeLightKernel<Real>,
                        layout_kernels::BlockSum<double>, OnGrid<Real, Kernels<Real>>...>(launches);
  }

  void launch(View<const Real> displacement, View<Real> gradient, View<double> value) {
    Level& l = *level_;
    const PictureLevel& data = l.data;
    const auto sum = [&](std::size_t which) { return l.sums.view().slice(which, 1); };
    const auto on_cells = [&](CellGrid k) { return GridView(l.cell_work[k].view(), data.cells); };
    const auto on_canvas = [&](auto& buffer) { return GridView(buffer.view(), data.canvas); };
    const Cells<Real> cells = l.cells(weight_, far_weight_);
    const RayGrids<Real> rays{on_cells(kX), on_cells(kY), on_cells(kLight)};
    const RayGrids<Real> by_ray{on_cells(kByX), on_cells(kByY), on_cells(kByLight)};
    const SideGrids<Real> by_side{on_cells(kByAcrossX), on_cells(kByAcrossY), on_cells(kByUpX),
                                  on_cells(kByUpY),     on_cells(kByBendX),   on_cells(kByBendY)};
    // Light is summed as integers, which give the same bits in any order. In floats a ray of the
    // most light fits 32 bits, and in doubles the light of all rays fits 64.
    const double unit = sizeof(Real) == sizeof(float) ? 0x1p24 : 0x1p56 / cells.count;
    const SplatKernel<Real> splat{rays,
                                  {l.is_inner.view(), data.cells},
                                  cells.setting.columns,
                                  cells.setting.rows,
                                  data.inset,
                                  unit,
                                  {}};
    const CanvasGrids canvas{{l.target.view(), data.canvas},
                             {l.weight.view(), data.canvas},
                             {l.is_bright.view(), data.canvas},
                             {l.trust.view(), data.canvas},
                             l.filter.view(),
                             sum(kTotal),
                             data.pixels,
                             data.scale,
                             cells.setting.form.waste};
    const GridView<Real> light = on_canvas(l.light);
    const GridView<Real> residual = l.pyramid[0].values();
    const GridView<Real> by_filtered = l.pyramid[0].gradient();

    runner_.multiply(l.sampling.product(displacement, cells.nodes.values, false));
    runner_.sum(data.cells, LandKernel<Real>{cells, rays}, sum(kTotal));
    runner_.splat(data.cells, splat, data.canvas, light.values);
    runner_.sum(data.canvas, CompareKernel<Real>{canvas, light, residual}, sum(kPixelCost));
    weigh_coarser_images();
    runner_.run(data.canvas, CompareAdjointKernel<Real>{canvas, residual, by_filtered});
    // The residual has served, and its grid now takes the gradient by the light.
    runner_.sum(data.canvas, FilterAdjointKernel<Real>{canvas, light, by_filtered, residual},
                sum(kDilution));
    runner_.sum(
        data.cells,
        SplatAdjointKernel<Real>{splat, data.fold, data.roughness, residual, by_ray, by_side},
        sum(kFoldCost));
    runner_.sum(
        data.cells,
        LandAdjointKernel<Real>{cells, data.inset, by_side, sum(kTotal), sum(kDilution), by_ray},
        sum(kRayCost));
    runner_.run(data.cells, NodeGradientKernel<Real>{by_ray, rays.x});
    runner_.multiply(l.sampling_transposed.product(rays.x.values, gradient, true));
    const std::size_t costs = l.sums.view().size() - kPixelCost;
    block_sum(exec_, l.sums.view().slice(kPixelCost, costs), costs, value);
  }

  /// The loss is the sum of those from kPixelCost on. Each coarser image has one after these.
  enum Sum : std::size_t { kTotal, kDilution, kPixelCost, kFoldCost, kRayCost, kSums };
  enum CellGrid {
    kNodes,
    kX,
    kY,
    kLight,
    kByX,
    kByY,
    kByLight,
    kByAcrossX,
    kByAcrossY,
    kByUpX,
    kByUpY,
    kByBendX,
    kByBendY,
    kCellGrids
  };

  static Buffer<Exec, Real> zeros(Exec& exec, const GridShape& shape) {
    auto buffer = allocate<Real>(exec, shape.size());
    exec.fill(buffer.view(), Real{0});
    return buffer;
  }

  static std::size_t largest_canvas(const PictureLevels& picture) {
    std::size_t size = 0;
    for (const PictureLevel& level : picture.levels) size = max_of(size, level.canvas.size());
    return size;
  }

  struct Matrix {
    Buffer<Exec, Index> rows, first;
    Buffer<Exec, SparseRows::Entry> entries;

    Matrix(Exec& exec, const SparseRows& m)
        : rows(upload(exec, m.rows)),
          first(upload(exec, m.first)),
          entries(upload(exec, m.entries)) {}
    SparseProductKernel<Real> product(View<const Real> input, View<Real> output, bool adds) {
      return {rows.view(), first.view(), entries.view(), input, output, adds};
    }
  };

  struct Image {
    GridShape shape;
    Buffer<Exec, Real> value_buffer, gradient_buffer;

    GridView<Real> values() { return {value_buffer.view(), shape}; }
    GridView<Real> gradient() { return {gradient_buffer.view(), shape}; }
  };

  /// Only the level in use is on the device.
  struct Level {
    const PictureLevel& data;
    Matrix sampling, sampling_transposed;
    Buffer<Exec, float> is_inner, target, weight, is_bright, trust;
    Buffer<Exec, SpreadTap> filter;
    Buffer<Exec, Real> light;
    std::array<Buffer<Exec, float>, kConstantGrids> cell_grids;
    std::array<Buffer<Exec, Real>, kCellGrids> cell_work;
    std::vector<Image> pyramid;  ///< The last image stays 0, so that the one before has a parent.
    Buffer<Exec, double> sums;

    Level(Exec& exec, const PictureLevel& level)
        : data(level),
          sampling(exec, level.sampling),
          sampling_transposed(exec, level.sampling_transposed),
          is_inner(upload(exec, level.is_inner)),
          target(upload(exec, level.target)),
          weight(upload(exec, level.weight)),
          is_bright(upload(exec, level.is_bright)),
          trust(upload(exec, level.trust)),
          filter(upload(exec, level.filter)),
          light(zeros(exec, level.canvas)) {
      for (std::size_t k = 0; k < cell_grids.size(); ++k)
        cell_grids[k] = upload(exec, level.cell_grids[k]);
      for (auto& grid : cell_work) grid = zeros(exec, level.cells);
      int columns = level.constants.setting.columns;
      GridShape shape = level.canvas;
      for (int small = 0; small < 2; small += max_of(columns, shape.rows) <= 4 ? 1 : 0) {
        pyramid.push_back({shape, zeros(exec, shape), zeros(exec, shape)});
        columns = (columns + 1) / 2 + 1;
        shape = GridShape::covering(columns, (shape.rows + 1) / 2 + 1, 3);
      }
      pyramid.push_back({shape, zeros(exec, shape), zeros(exec, shape)});
      sums = allocate<double>(exec, kSums + pyramid.size() - 2);
    }

    Cells<Real> cells(double loss_weight, double far_weight) {
      const Cells<float>& c = data.constants;
      CausticSetting setting = c.setting;
      setting.weight = loss_weight;
      setting.form = CausticForm::with_far_weight(far_weight);
      const auto grid = [&](int k) {
        return GridView<const float>(cell_grids[k].view(), data.cells);
      };
      return {setting,
              c.first,
              c.across,
              c.up,
              c.per_displacement,
              c.count,
              grid(0),
              grid(1),
              grid(2),
              grid(3),
              grid(4),
              grid(5),
              grid(6),
              grid(7),
              grid(8),
              {cell_work[kNodes].view(), data.cells}};
    }
  };

  /// Sums the squares of the residual at every coarser scale, which lets a surplus of light feel a
  /// deficit far away, and leaves their gradient with the first image.
  void weigh_coarser_images() {
    std::vector<Image>& images = level_->pyramid;
    for (std::size_t k = 1; k + 1 < images.size(); ++k) {
      runner_.sum(images[k].shape,
                  HalveKernel<Real>{images[k - 1].values(), images[k].values(), far_weight_},
                  level_->sums.view().slice(kSums + k - 1, 1));
    }
    for (std::size_t k = images.size() - 1; k-- > 0;) {
      runner_.run({images[k].shape.columns / 2, images[k].shape.rows},
                  HalveAdjointKernel<Real>{images[k].values(), images[k + 1].gradient(),
                                           images[k].gradient(), k == 0 ? 0 : far_weight_});
    }
  }

  Exec& exec_;
  const PictureLevels& picture_;
  double weight_;
  double far_weight_ = 0;
  GridRunner<Exec, Real> runner_;
  std::unique_ptr<Level> level_;
};

}  // namespace bumpfit
