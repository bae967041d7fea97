// Texture fetches, and the addresses of a surface's elements.
#include <fmt/format.h>

#include <bit>
#include <boost/container/static_vector.hpp>
#include <cmath>
#include <cstring>

#include "sim/exec/handlers.h"
#include "sim/exec/request.h"
#include "sim/exec/spin.h"
#include "sim/isa/lanewise.h"
#include "sim/isa/special_function.h"

namespace simtcheck::sim {
namespace {

using Addressing = Image::Addressing;
using Point = std::array<int64_t, 3>;
using Texel = std::array<uint32_t, 4>;

const Image& image_of(Context& context, const Step& step, int lane, std::optional<bool> is_surface) {
  const std::vector<Image>& images = context.machine->images;
  const uint64_t handle = context.at<uint64_t>(step.all_slots[step.info->outputs])[lane];
  const Image* image = handle - 1 < images.size() ? &images[handle - 1] : nullptr;
  const bool exists = image != nullptr && image->is_surface == is_surface.value_or(image->is_surface);
  if (exists && context.block->launch->number < image->until_operation) return *image;
  context.machine->fail(
      Fault::illegal_address,
      {.kind = exists ? Kind::use_after_free : Kind::out_of_bounds,
       .summary = fmt::format("use of a {} object that {}", is_surface == true ? "surface" : "texture",
                              exists ? "was destroyed before the launch" : "does not exist"),
       .locations = {locate(*context.warp, lane, step, "use")}});
}

uint64_t address_of(const ImageLevel& level, int64_t byte, int64_t row, int64_t slice) {
  return level.address + (slice * level.size[1] + row) * level.pitch + byte;
}

// Below zero for the border.
int64_t wrapped(int64_t index, int64_t size, Addressing addressing) {
  if (index >= 0 && index < size) return index;
  if (addressing == Addressing::border) return -1;
  if (addressing == Addressing::clamp) return index < 0 ? 0 : size - 1;
  const int64_t folded = (index % (2 * size) + 2 * size) % (2 * size);
  return addressing == Addressing::wrap || folded < size ? folded % size : 2 * size - 1 - folded;
}

// One lane's fetch.
class Fetch {
 public:
  Fetch(Context& context, const Step& step, int lane)
      : context_(context),
        step_(step),
        lane_(lane),
        access_(isa::options_of<ImageAccess>(step)),
        image_(image_of(context, step, lane, false)),
        request_(context, step, *std::get<TextureForm>(step.info->form).by_size[std::countr_zero(image_.format.size())],
                 ptx::Space::global) {
    for (int axis = 0; axis < access_.axes; ++axis) coordinates_[axis] = number(axis + (access_.layered ? 1 : 0));
    const uint32_t faces = access_.cube ? 6 : 1;
    if (access_.layered) slice_ = int64_t{faces} * std::min(input(0), image_.levels[0].size[2] / faces - 1);
    if (access_.cube) choose_face();
  }

  Texel run() {
    const bool gathers = access_.gathers >= 0;
    const bool filters = gathers || (image_.filters && !access_.integer_coordinates && !image_.is_linear);
    const double wanted =
        std::clamp<double>(std::max<double>(image_.lowest_level, number(kLevel) + image_.level_bias), 0,
                           std::clamp<double>(image_.highest_level, 0, static_cast<double>(image_.levels.size() - 1)));
    const auto fixed = static_cast<int>(wanted * 256);
    const int upper = image_.blends_levels ? fixed % 256 : 0;
    const size_t level = (fixed + (image_.blends_levels ? 0 : 128)) / 256;
    if (!filters && upper == 0) return convert(read(image_.levels[level], nearest(image_.levels[level])));
    add_squares(image_.levels[level], 256 - upper, filters);
    if (upper != 0) add_squares(image_.levels[level + 1], upper, filters);
    Texel result = convert({});
    for (size_t channel = 0; channel < image_.format.channels; ++channel)
      result[channel] = isa::filtered(image_.format, {squares_[channel].data(), squares_[channel].size()});
    if (!gathers) return result;
    const Texel values = access_.gathers < image_.format.channels ? squares_[access_.gathers].front().values : Texel{};
    result = {values[2], values[3], values[1], values[0]};
    for (uint32_t& value : result) value = isa::unfiltered(image_.format, value, image_.normalises_values);
    return result;
  }

 private:
  static constexpr int kLevel = 4;
  static constexpr int kOffsets = 5;

  uint32_t input(int index) const {
    return context_.at<uint32_t>(step_.all_slots[step_.info->outputs + 1 + index])[lane_];
  }

  double number(int index) const {
    if (access_.integer_coordinates) return static_cast<int32_t>(input(index));
    const auto value = std::bit_cast<float>(input(index));
    return std::isnan(value) ? 0 : std::clamp<double>(value, -0x1p31, 0x1p31);
  }

  // A 1D array is a row of a 2D one, read along its top edge. So a filter blends it with a border above.
  int axes() const { return access_.cube || (access_.axes == 1 && !image_.is_linear) ? 2 : access_.axes; }

  void choose_face() {
    const auto [x, y, z] = coordinates_;
    const int axis = std::abs(z) >= std::max(std::abs(x), std::abs(y)) ? 2 : std::abs(y) >= std::abs(x) ? 1 : 0;
    const double major = coordinates_[axis];
    const double sign = major < 0 ? -1 : 1;
    const float scale = major != 0 ? isa::unit::rcp(static_cast<float>(std::abs(major))) : 0;
    const auto place = [&](double minor) { return (double{static_cast<float>(minor) * scale} + 1) / 2; };
    slice_ += 2 * axis + (major < 0 ? 1 : 0);
    coordinates_ = {place(axis == 0 ? -sign * z : axis == 1 ? x : sign * x), place(axis == 1 ? sign * z : -y), 0};
  }

  // In texels. A normalised coordinate keeps only so many bits.
  double scaled(const ImageLevel& level, int axis) const {
    const uint32_t size = level.size[axis];
    const double unit = size <= 8192 ? 0x1p-21 : size <= 65536 ? 0x1p-22 : 0x1p-23;
    const bool normalised = (image_.normalises_coordinates || access_.cube) && !access_.integer_coordinates;
    return (normalised ? std::floor(coordinates_[axis] / unit) * unit * size : coordinates_[axis]) +
           static_cast<int32_t>(input(kOffsets + axis));
  }

  Addressing addressing(int axis) const {
    const Addressing given = image_.addressing[axis];
    if (image_.is_linear) return Addressing::border;
    const bool repeats = given == Addressing::wrap || given == Addressing::mirror;
    return repeats && !image_.normalises_coordinates ? Addressing::clamp : given;
  }

  Point nearest(const ImageLevel& level) const {
    Point point{0, 0, slice_};
    for (int axis = 0; axis < axes(); ++axis) point[axis] = static_cast<int64_t>(std::floor(scaled(level, axis)));
    return point;
  }

  void add_squares(const ImageLevel& level, int share, bool filters) {
    Point corner = nearest(level);
    std::array<int, 3> fractions{};
    for (int axis = 0; filters && axis < axes(); ++axis) {
      auto fixed = static_cast<int64_t>(std::floor((scaled(level, axis) - 0.5) * 256 + 0.5));
      if (addressing(axis) == Addressing::clamp && access_.gathers < 0)
        fixed = std::clamp<int64_t>(fixed, 0, (level.size[axis] - 1L) * 256);
      corner[axis] = fixed >> 8;
      fractions[axis] = static_cast<int>(fixed & 255);
    }
    const int deeper = (share * fractions[2] + 128) >> 8;
    for (int slice = 0; slice < (fractions[2] != 0 ? 2 : 1); ++slice) {
      const isa::Square square(fractions[0], fractions[1], slice == 0 ? share - deeper : deeper);
      for (size_t channel = 0; channel < image_.format.channels; ++channel) squares_[channel].push_back(square);
      for (int tap = 0; tap < 4; ++tap) {
        if (!square.used[tap] && access_.gathers < 0) continue;
        const Texel texel = read(level, {corner[0] + tap % 2, corner[1] + tap / 2, corner[2] + slice});
        for (size_t channel = 0; channel < image_.format.channels; ++channel)
          squares_[channel].back().values[tap] = texel[channel];
      }
    }
  }

  Texel read(const ImageLevel& level, Point point) {
    const isa::TexelFormat format = image_.format;
    Texel texel{};
    for (int axis = 0; axis < axes(); ++axis) {
      point[axis] = wrapped(point[axis], level.size[axis], addressing(axis));
      if (point[axis] >= 0) continue;
      for (size_t channel = 0; channel < texel.size() && !image_.is_linear; ++channel)
        texel[channel] = isa::border_value(format, image_.border[channel], image_.normalises_values);
      return texel;
    }
    const uint32_t size = format.size();
    request_.address[lane_] = address_of(level, point[0] * size, point[1], point[2]);
    Storage& storage = request_.resolve(lane_, size, size);
    const uint64_t offset = request_.address[lane_] - storage.address;
    if (context_.machine->ordering) request_.announce({&storage, lane_bit(lane_), true}, nullptr, nullptr);
    const size_t bytes = format.bits / 8;
    for (size_t channel = 0; channel < format.channels; ++channel) {
      const uint64_t own = offset + channel * bytes;
      std::memcpy(&texel[channel], storage.data + own, bytes);
      if (!storage.has_unwritten_marks && storage.defined.defined(own, bytes)) continue;
      const std::span outputs(step_.all_slots, step_.info->outputs);
      context_.machine->observers.emit(
          Derived{context_, step_, access_.gathers >= 0 ? outputs : outputs.subspan(channel, 1), lane_bit(lane_),
                  storage, own, static_cast<uint32_t>(bytes), image_.filters});
    }
    return texel;
  }

  Texel convert(Texel texel) const {
    for (size_t channel = 0; channel < texel.size(); ++channel)
      texel[channel] = channel < image_.format.channels
                           ? isa::unfiltered(image_.format, texel[channel], image_.normalises_values)
                           : 0;
    return texel;
  }

  Context& context_;
  const Step& step_;
  int lane_;
  ImageAccess access_;
  const Image& image_;
  MemoryRequest request_;
  std::array<double, 3> coordinates_{};
  int64_t slice_ = 0;
  std::array<boost::container::static_vector<isa::Square, 4>, 4> squares_;  // By channel.
};

}  // namespace

void fetch_texture(const Instruction& instruction, Registers& registers, LaneMask active) {
  const Step& step = step_of(instruction);
  for (const int lane : EachLane{active}) {
    const Texel texel = Fetch(context_of(registers), step, lane).run();
    for (size_t channel = 0; channel < texel.size(); ++channel)
      registers.at<uint32_t>(step.slot[channel])[lane] = texel[channel];
  }
}

// The first axis counts bytes.
void locate_in_surface(const Instruction& instruction, Registers& registers, LaneMask active) {
  using Boundary = ImageAccess::Boundary;
  Context& context = context_of(registers);
  const Step& step = step_of(instruction);
  const auto access = isa::options_of<ImageAccess>(step);
  LaneMask inside = 0;
  for (const int lane : EachLane{active}) {
    const Image& image = image_of(context, step, lane, true);
    const ImageLevel& level = image.levels.front();
    const auto input = [&](int index) { return registers.at<int32_t>(step.all_slots[3 + index])[lane]; };
    Point given{0, 0, access.layered ? input(0) : 0};
    for (int axis = 0; axis < access.axes; ++axis) given[axis] = input(axis + (access.layered ? 1 : 0));
    const Point last{(int64_t{level.size[0]} * image.format.size() / access.size - 1) * access.size, level.size[1] - 1L,
                     level.size[2] - 1L};
    Point point{};
    for (size_t axis = 0; axis < point.size(); ++axis)
      point[axis] = std::max<int64_t>(std::min(given[axis], last[axis]), 0);
    if (point != given && access.boundary == Boundary::trap) {
      context.machine->fail(
          Fault::illegal_address,
          {.kind = Kind::out_of_bounds,
           .summary = fmt::format("access at byte {}, row {} and slice {} of a surface of {} x {} x {} elements",
                                  given[0], given[1], given[2], level.size[0], level.size[1], level.size[2]),
           .locations = {locate(*context.warp, lane, step, "access")}});
    }
    inside |= point == given || access.boundary == Boundary::clamp ? lane_bit(lane) : 0;
    registers.at<uint64_t>(step.slot[0])[lane] = address_of(level, point[0], point[1], point[2]);
  }
  isa::write_predicate(registers, step.slot[1], inside, active);
}

void measure_image(const Instruction& instruction, Registers& registers, LaneMask active) {
  const Step& step = step_of(instruction);
  const ImageAccess::Measure measure = isa::options_of<ImageAccess>(step).measure;
  for (const int lane : EachLane{active}) {
    const Image& image = image_of(context_of(registers), step, lane, std::nullopt);
    registers.at<uint32_t>(step.slot[0])[lane] =
        measure == ImageAccess::Measure::levels ? image.levels.size()
                                                : image.levels.front().size[std::min(static_cast<int>(measure), 2)];
  }
}

}  // namespace simtcheck::sim
