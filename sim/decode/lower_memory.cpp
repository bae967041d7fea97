// Loads, stores, atomics, fences and address conversions.
#include <array>

#include "sim/decode/lowering.h"

namespace simtcheck::sim {

using isa::Form;
using ptx::Space;
using ptx::Term;
using ptx::Type;

std::optional<Space> take_space(Form& form) {
  constexpr std::array kSpaces = {Space::global,   Space::shared, Space::shared, Space::shared, Space::local,
                                  Space::constant, Space::param,  Space::param,  Space::param};
  const auto index = form.take_one_of(
      {"global", "shared", "shared::cta", "shared::cluster", "local", "const", "param", "param::entry", "param::func"});
  return index ? std::optional(kSpaces[*index]) : std::nullopt;
}

std::optional<Order> take_order(Form& form) {
  const auto index = form.take_one_of({"weak", "relaxed", "acquire", "release", "acq_rel", "sc"});
  return index ? std::optional(static_cast<Order>(*index)) : std::nullopt;
}

std::optional<Scope> take_scope(Form& form) {
  const auto index = form.take_one_of({"cta", "cluster", "gpu", "sys"});
  return index             ? std::optional(static_cast<Scope>(*index))
         : form.take("gl") ? std::optional(Scope::device)
                           : std::nullopt;
}

void take_cache_hints(Form& form) {
  while (form.take_one_of({"ca", "cg", "cs", "lu", "cv", "wb", "wt", "nc"}) || form.take_prefixed("L1::") ||
         form.take_prefixed("L2::")) {
  }
}

namespace {

constexpr isa::TypeSet kStoredTypes = isa::kBitTypes | isa::kIntegerTypes | isa::kFloatTypes | isa::kHalfTypes |
                                      isa::TypeSet{Type::b8, Type::u8, Type::s8, Type::b128};

// Takes the type and the vector length. Returns the type of each register.
Type take_shape(Form& form, MemoryForm& memory) {
  const auto vector = form.take_one_of({"v2", "v4", "v8"});
  const Type type = form.take_type(kStoredTypes);
  memory.count = (vector ? 2 << *vector : 1) * (type == Type::b128 ? 2 : 1);
  memory.element = std::min(ptx::size_of(type), 8U);
  memory.sign_extends = ptx::is_signed(type);
  if (memory.count * memory.element > kWidestAccess) form.refuse("it moves too many bytes at once");
  return type == Type::b128 ? Type::b64 : type;
}

Site site_of_access(Form& form, Effect effect, const MemoryForm& memory) {
  Site site{.effect = effect, .size = static_cast<uint8_t>(memory.count * memory.element), .element = memory.element};
  site.is_volatile = form.take("volatile");
  form.take("mmio");
  site.order = take_order(form).value_or(site.is_volatile || effect == Effect::update ? Order::relaxed : Order::plain);
  site.scope = take_scope(form).value_or(site.is_volatile ? Scope::system : Scope::device);
  site.reaches_host = site.scope == Scope::system;
  site.async = form.take("async");
  if (site.async) form.require("mbarrier::complete_tx::bytes");
  site.non_coherent = form.take("nc");
  take_cache_hints(form);
  return site;
}

// A kernel's parameters never change, so reading one is a computation, which can be hoisted.
bool lower_parameter_load(Form& form, Lowering& lowering, const MemoryForm& memory, Type type) {
  const Term source = lowering.through_parameter_pointer(form.operand(1));
  const std::optional<StackSpan> parameter = lowering.kernel_parameter(source.name);
  const uint32_t size = memory.count * memory.element;
  if (!parameter || size > parameter->size || source.value > parameter->size - size) return false;
  uint32_t offset = parameter->offset + source.value;
  for (const isa::Operand& to : form.vector_operand(0, memory.count, type)) {
    lowering.add({.action = Action::load_parameter,
                  .outputs = {lowering.write(to.term, type)},
                  .immediate = offset,
                  .depends_on = kLaunchBank,
                  .form = memory});
    offset += memory.element;
  }
  return true;
}

void lower_load_or_store(Form& form, Lowering& lowering, Effect effect) {
  const bool is_load = effect == Effect::read;
  MemoryForm memory;
  const Space space = take_space(form).value_or(Space::generic);
  const Type type = take_shape(form, memory);
  const Site site = site_of_access(form, effect, memory);
  if (is_load && space == Space::param && lower_parameter_load(form, lowering, memory, type)) return;

  const Address address = lowering.address(form.operand(is_load ? 1 : 0), space);
  memory.space = address.space;
  Node node{.flow = Flow::visible,
            .action = is_load ? Action::load : Action::store,
            .inputs = {address.base},
            .immediate = address.offset,
            .tracking = Tracking::own,
            .form = memory};
  for (const isa::Operand& data : form.vector_operand(is_load ? 0 : 1, memory.count, type)) {
    is_load ? node.outputs.push_back(lowering.write(data.term, type))
            : node.inputs.push_back(lowering.read(data.term, type));
  }
  if (site.async) node.inputs.push_back(generic_address(lowering, form.operand(2), space));
  node.site = &lowering.new_site(site);
  node.waits = is_load && site.order != Order::plain;
  lowering.add(std::move(node));
}

void lower_atomic(Form& form, const ptx::Statement& statement, Lowering& lowering) {
  AtomicForm atomic;
  atomic.returns = form.opcode() == "atom";
  const Space space = take_space(form).value_or(Space::generic);
  const uint8_t operation = form.require_one_of({"and", "or", "exch", "cas", "xor", "add", "inc", "dec", "min", "max"});
  atomic.bitwise = operation < 3;
  atomic.compares = operation == 3;
  atomic.is_128 = statement.has("b128");
  form.take("noftz");
  const Type type = take_shape(form, atomic);
  atomic.on_shared = isa::atomic_update(statement, Space::shared);
  atomic.on_global = isa::atomic_update(statement, Space::global);
  Site site = site_of_access(form, Effect::update, atomic);
  site.reduction = !atomic.returns;
  site.swaps = atomic.compares;

  const size_t first = atomic.returns ? 1 : 0;
  const Address address = lowering.address(form.operand(first), space);
  atomic.space = address.space;
  atomic.adds_words = statement.has("add") && (type == Type::u32 || type == Type::s32);
  const bool is_bitwise = statement.has("and") || statement.has("or") || statement.has("xor");
  const bool is_integer = isa::kWordIntegerTypes.contains(type);
  atomic.commutes =
      is_bitwise || (is_integer && (statement.has("add") || statement.has("min") || statement.has("max")));
  Node node{.flow = Flow::visible,
            .action = Action::update,
            .inputs = {address.base},
            .immediate = address.offset,
            .tracking = Tracking::own,
            .form = atomic,
            .site = &lowering.new_site(site),
            .waits = atomic.returns};
  for (size_t operand = first + 1; operand <= first + (atomic.compares ? 2 : 1); ++operand) {
    for (const isa::Operand& data : form.vector_operand(operand, atomic.count, type))
      node.inputs.push_back(lowering.read(data.term, type));
  }
  if (site.async) node.inputs.push_back(generic_address(lowering, form.operand(2), space));
  if (atomic.returns) {
    const bool discards = form.operand(0).form == Term::Form::sink;
    for (const isa::Operand& old : discards ? std::vector<isa::Operand>(atomic.count, {isa::sink(), type})
                                            : form.vector_operand(0, atomic.count, type)) {
      node.outputs.push_back(lowering.write(old.term, type));
    }
  }
  lowering.add(std::move(node));
}

// None of these is a visible step, so that a schedule means the same with them as without.
void lower_proxy_fence(Form& form, Lowering& lowering) {
  const bool for_maps = form.take_prefixed("tensormap::").has_value();
  const bool for_async = form.take_prefixed("async").has_value();
  const std::optional<Space> space = form.take_prefixed("sync_restrict::") ? Space::shared : take_space(form);
  const bool acquires = take_order(form) == Order::acquire;
  take_scope(form);
  form.take("alias");  // Two mappings of one allocation are one memory here.
  if (for_maps)
    add_proxy_fence(lowering, acquires ? kReleasedMapMirror : 0, acquires ? kAcquiredMapMirror : kReleasedMapMirror);
  if (for_async && space != Space::global) add_proxy_fence(lowering, 0, kSharedMirror);
  if (for_async && space != Space::shared) add_proxy_fence(lowering, 0, kGlobalMirror);
}

void lower_fence(Form& form, Lowering& lowering) {
  if (form.take("proxy")) return lower_proxy_fence(form, lowering);
  form.take_prefixed("sync_restrict::");
  const Order order = take_order(form).value_or(form.opcode() == "membar" ? Order::sc : Order::acq_rel);
  const Scope scope = take_scope(form).value_or(Scope::device);
  if (form.take("mbarrier_init")) return lowering.add({.action = Action::init_fence});
  lowering.add(
      {.flow = Flow::visible, .action = Action::fence, .site = &lowering.new_site({.order = order, .scope = scope})});
}

void lower_cvta(Form& form, Lowering& lowering) {
  const bool to_space = form.take("to");
  const std::optional<Space> named = take_space(form);
  if (!named) form.refuse("it names no state space");
  form.take_type({Type::u64});
  form.expect_operands(2);
  const uint64_t window = window_of(*named == Space::param && !lowering.in_kernel() ? Space::local : *named);
  const Term& to = form.operand(0);
  if (window == 0)
    return lowering.emit(ptx::Statement{.opcode = "mov", .modifiers = {"u64"}, .operands = {to, form.operand(1)}});
  // As on the hardware, only the low half counts.
  const Term offset = to_space ? to : lowering.temporary(Type::b64);
  lowering.emit(ptx::Statement{
      .opcode = "and", .modifiers = {"b64"}, .operands = {offset, form.operand(1), isa::literal(kWindowSize - 1)}});
  if (!to_space)
    lowering.emit(ptx::Statement{.opcode = "or", .modifiers = {"b64"}, .operands = {to, offset, isa::literal(window)}});
}

void lower_isspacep(Form& form, Lowering& lowering) {
  const bool or_in_peer = form.take("shared::cluster");
  const std::optional<Space> space = or_in_peer ? Space::shared : take_space(form);
  if (!space) form.refuse("it names no state space");
  form.expect_operands(2);
  const Value address = lowering.read(form.operand(1), Type::u64);
  lowering.add({.action = Action::is_in_space,
                .outputs = {lowering.write(form.operand(0), Type::pred)},
                .inputs = {address},
                .immediate = static_cast<uint64_t>(*space) | (or_in_peer ? kOrInPeer : 0),
                .tracking = Tracking::mixes,
                .depends_on = kLaunchBank});
}

// It is no visible step, so that a schedule means the same with it as without.
void lower_discard(Form& form, Lowering& lowering) {
  form.take("global");
  form.require("L2");
  lowering.add({.action = Action::discard,
                .inputs = {generic_address(lowering, form.operand(0), Space::global)},
                .site = &lowering.new_site({.effect = Effect::write, .discards = true})});
}

// Hints to caches that the simulator does not have.
void lower_hint(Form& form, const ptx::Statement& statement, Lowering& lowering) {
  for (const std::string_view modifier : statement.modifiers) form.take(modifier);
  if (form.opcode() != "createpolicy") return;
  lowering.emit(ptx::Statement{.opcode = "mov", .modifiers = {"b64"}, .operands = {form.operand(0), isa::literal(0)}});
}

}  // namespace

void add_proxy_fence(Lowering& lowering, Agent from, Agent to) {
  lowering.add({.action = Action::proxy_fence, .immediate = uint64_t{from} << 16 | to});
}

bool lower_memory(Form& form, const ptx::Statement& statement, Lowering& lowering) {
  const std::string_view opcode = form.opcode();
  if (opcode == "ld" || opcode == "ldu") {
    lower_load_or_store(form, lowering, Effect::read);
  } else if (opcode == "st") {
    lower_load_or_store(form, lowering, Effect::write);
  } else if (opcode == "atom" || opcode == "red") {
    lower_atomic(form, statement, lowering);
  } else if (opcode == "fence" || opcode == "membar") {
    lower_fence(form, lowering);
  } else if (opcode == "discard") {
    lower_discard(form, lowering);
  } else if (opcode == "cvta") {
    lower_cvta(form, lowering);
  } else if (opcode == "isspacep") {
    lower_isspacep(form, lowering);
  } else if (opcode == "prefetch" || opcode == "prefetchu" || opcode == "applypriority" || opcode == "createpolicy" ||
             (opcode == "cp" && statement.has("prefetch"))) {
    lower_hint(form, statement, lowering);
  } else {
    return false;
  }
  return true;
}

}  // namespace simtcheck::sim
