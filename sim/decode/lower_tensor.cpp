// Copies through a tensor map, and edits to one.
#include "sim/base/refused.h"
#include "sim/decode/lowering.h"

namespace simtcheck::sim {
namespace {

using isa::Form;
using ptx::Space;
using ptx::Term;
using ptx::Type;

// The instruction names only the operation, so there is a function for each type that the map may turn out to have.
void take_reduction(Form& form, TensorForm& tensor) {
  constexpr std::string_view kOperations[] = {"add", "min", "max", "inc", "dec", "and", "or", "xor"};
  constexpr std::string_view kTypes[kTensorTypes] = {"",    "",    "u32",  "s32", "u64", "s64", "f16",
                                                     "f32", "f64", "bf16", "f32", "f32", "f32"};
  constexpr int kFlushingTypes = 1 << 10 | 1 << 12;
  const uint8_t operation = form.require_one_of({"add", "min", "max", "inc", "dec", "and", "or", "xor"});
  for (int number = 0; number < kTensorTypes; ++number) {
    std::string_view type = kTypes[number];
    if (operation >= 5) type = type.ends_with("32") && type != "f32" ? "b32" : type == "u64" ? "b64" : "";
    const bool flushes = (kFlushingTypes >> number & 1) != 0;
    try {
      tensor.reduce[number] =
          isa::atomic_update({.modifiers = {kOperations[operation], type, flushes ? "" : "bulk"}}, Space::global);
    } catch (const Refused&) {
      tensor.reduce[number] = nullptr;
    }
  }
}

void read_all(Lowering& lowering, const Term& vector, size_t count, Type type, std::vector<Value>& values) {
  const std::vector<Term> parts = vector.form == Term::Form::vector ? vector.parts : std::vector{vector};
  if (parts.size() != count) throw Refused("the copy has the wrong number of coordinates");
  for (const Term& part : parts) values.push_back(lowering.read(part, type));
}

void lower_copy(Form& form, Lowering& lowering) {
  TensorForm tensor{.reduces = form.take("reduce")};
  for (const std::string_view word : {"async", "bulk", "tensor"}) form.require(word);
  tensor.rank = 1 + form.require_one_of({"1d", "2d", "3d", "4d", "5d"});
  tensor.loads = take_space(form) == Space::shared;
  take_space(form);
  tensor.im2col = form.take_one_of({"tile", "im2col", "im2col_no_offs"}).value_or(0) != 0;
  tensor.multicasts = form.take("multicast::cluster");
  form.require(tensor.loads ? "mbarrier::complete_tx::bytes" : "bulk_group");
  take_cache_hints(form);
  if (tensor.reduces) take_reduction(form, tensor);
  const Term& place = form.operand(tensor.loads ? 1 : 0);
  if (place.form != Term::Form::list || place.parts.size() != 2) form.refuse("it names no tensor map and coordinates");
  if (tensor.im2col && tensor.rank < 3) form.refuse("im2col needs three dimensions or more");

  // A parameter or a constant may be named outright.
  Term map = place.parts[0];
  if (const Space space = lowering.space_of_variable(map.name).value_or(Space::global); space != Space::global) {
    const Term named = std::exchange(map, lowering.temporary(Type::u64));
    lowering.emit(ptx::Statement{
        .opcode = "cvta", .modifiers = {space == Space::param ? "param" : "const", "u64"}, .operands = {map, named}});
  }
  const bool has_offsets = tensor.im2col && tensor.loads;
  Node node{.flow = Flow::visible, .action = Action::tensor_copy};
  node.inputs = {
      lowering.read(map, Type::u64), generic_address(lowering, form.operand(tensor.loads ? 0 : 1), Space::shared),
      tensor.loads ? generic_address(lowering, form.operand(2), Space::shared) : lowering.literal(0, Type::u64),
      tensor.multicasts ? lowering.read(form.operand(has_offsets ? 4 : 3), Type::b16) : lowering.literal(0, Type::b16)};
  read_all(lowering, place.parts[1], tensor.rank, Type::s32, node.inputs);
  if (has_offsets) read_all(lowering, form.operand(3), tensor.rank - 2, Type::u16, node.inputs);

  tensor.map = &lowering.new_site({.proxy = Proxy::tensor_map});
  tensor.source = &lowering.new_site({.proxy = Proxy::async, .async = true});
  node.site = &lowering.new_site({.effect = tensor.reduces ? Effect::update : Effect::write,
                                  .order = tensor.reduces ? Order::relaxed : Order::plain,
                                  .proxy = Proxy::async,
                                  .async = true});
  node.form = tensor;
  lowering.kernel().uses_cluster |= tensor.multicasts;
  lowering.add(std::move(node));
}

void lower_replace(Form& form, Lowering& lowering) {
  form.require("tile");
  form.require("b1024");
  const uint8_t field =
      form.require_one_of({"global_address", "rank", "box_dim", "global_dim", "global_stride", "element_stride",
                           "elemtype", "interleave_layout", "swizzle_mode", "fill_mode"});
  const Space space = take_space(form).value_or(Space::generic);
  form.take_type({Type::b32, Type::b64});
  const bool has_axis = form.operand_count() == 3;
  lowering.add({.flow = Flow::visible,
                .action = Action::edit_tensor_map,
                .inputs = {generic_address(lowering, form.operand(0), space),
                           has_axis ? lowering.read(form.operand(1), Type::u32) : lowering.literal(0, Type::u32),
                           lowering.read(form.operand(has_axis ? 2 : 1), Type::u64)},
                .immediate = field,
                .site = &lowering.new_site({.effect = Effect::write})});
}

// The warp meets, each lane copies a word, and they meet again for the fence.
void lower_fenced_copy(Form& form, Lowering& lowering) {
  for (const std::string_view word : {"global", "shared::cta", "tensormap::generic", "release", "sync", "aligned"})
    form.require(word);
  take_scope(form);
  const auto emit = [&](std::string_view opcode, std::vector<std::string_view> modifiers, std::vector<Term> operands) {
    lowering.emit(ptx::Statement{.opcode = opcode, .modifiers = std::move(modifiers), .operands = std::move(operands)});
  };
  const auto own_word = [&](const Term& map) {
    const Term address = lowering.temporary(Type::u64);
    emit("mad", {"wide", "u32"},
         {address,
          name_term("%laneid"),
          isa::literal(4),
          {.form = Term::Form::name, .name = map.name, .value = map.value}});
    return address_term(address.name);
  };
  const Term word = lowering.temporary(Type::b32);
  emit("bar", {"warp", "sync"}, {isa::literal(kAllLanes)});
  emit("ld", {"shared", "b32"}, {word, own_word(form.operand(1))});
  emit("st", {"global", "b32"}, {own_word(form.operand(0)), word});
  emit("bar", {"warp", "sync"}, {isa::literal(kAllLanes)});
  add_proxy_fence(lowering, 0, kReleasedMapMirror);
}

}  // namespace

bool lower_tensor(Form& form, const ptx::Statement& statement, Lowering& lowering) {
  if (form.opcode() == "tensormap") {
    form.require_one_of({"replace", "cp_fenceproxy"}) == 0 ? lower_replace(form, lowering)
                                                           : lower_fenced_copy(form, lowering);
  } else if (form.opcode() == "cp" && statement.has("tensor") && !statement.has("prefetch")) {
    lower_copy(form, lowering);
  } else {
    return false;
  }
  return true;
}

}  // namespace simtcheck::sim
