//! Puts the allocator's answer into the instructions, lays them out, and writes down what the runtime needs to know.

use iced_x86::{Code, MemoryOperand, Register};
use regalloc2::{Allocation, Edit, Inst, InstOrEdit, Output, RegClass};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::assembler::{Assembler, Label};
use super::copies::Copies;
use super::function::{Content, Function};
use super::instruction::{Address, Arg, Base, Departure, Instruction, OnThrow, Piece, SitePlan, Slot};
use super::order::Order;
use super::registers::Size;
use super::roots;
use crate::jit::Refusal;
use crate::jit::ir::{Graph, Position, Value};
use crate::jit::site::{Frames, Home, Location, MachineCode, Note, Patch, Service, Site};
use crate::platform::calls;

const WORD: usize = size_of::<u64>();
/// A frame is set up before the stack's depth is tested, so it must fit well within the headroom.
const MAX_FRAME_BYTES: usize = 32 << 10;
/// The processor fetches decoded instructions in pieces of this size.
const LOOP_ALIGNMENT: usize = 32;

/// An operand with its register or its place in memory.
#[derive(Clone, Copy)]
enum Placed {
    Register(Register),
    Memory(MemoryOperand),
    Immediate(i64),
}

/// A site whose offsets are not known yet.
struct PendingSite {
    after_call: Label,
    landing: Option<Label>,
    site: Site,
}

struct Encoder<'a> {
    graph: &'a Graph,
    function: &'a Function,
    allocation: &'a Output,
    assembler: Assembler,
    frame_bytes: usize,
    /// For each block, where a jump to it should go: past it, if it would only jump again.
    targets: Vec<Label>,
    /// The block that follows the current one in memory.
    next_block: Option<Label>,
    copies: Copies,
    /// Instructions with pieces out of line, each with the index of the first.
    postponed: Vec<(Inst, usize)>,
    /// Guards that leave with the same values in the same places share their way out.
    departures: indexmap::IndexMap<(u32, Box<[Location]>), Label, rustc_hash::FxBuildHasher>,
    sites: Vec<PendingSite>,
    patches: Vec<(Label, Label)>,
    frames: FxHashMap<Position, Frames>,
    notes: Vec<(Label, Note)>,
}

pub fn encode(graph: &Graph, order: &Order, function: &Function, allocation: &Output) -> Result<MachineCode, Refusal> {
    let spilled = allocation.num_spillslots * WORD;
    // The return address counts towards the alignment.
    let frame_bytes = if function.has_calls { (spilled + WORD).next_multiple_of(2 * WORD) - WORD } else { spilled };
    if frame_bytes > MAX_FRAME_BYTES {
        return Err(Refusal("its frame is too large"));
    }
    let mut encoder = Encoder {
        graph,
        function,
        allocation,
        assembler: Assembler::new(function.label_count),
        frame_bytes,
        targets: jump_targets(function, allocation),
        next_block: None,
        copies: Copies::default(),
        postponed: Vec::new(),
        departures: indexmap::IndexMap::default(),
        sites: Vec::new(),
        patches: Vec::new(),
        frames: FxHashMap::default(),
        notes: Vec::new(),
    };
    encoder.blocks(order);
    encoder.slow_paths();
    Ok(encoder.finish())
}

fn jump_targets(function: &Function, allocation: &Output) -> Vec<Label> {
    let only_jumps_to = |index: usize| {
        let is_bare = index > 0
            && function.blocks[index].successors.len() == 1
            && function.blocks[index].instructions.len() == 1
            && allocation.block_insts_and_edits(function, regalloc2::Block::new(index)).count() == 1;
        is_bare.then(|| function.blocks[index].successors[0].index())
    };
    let target = |start: usize| {
        // An endless loop of such blocks has to keep one.
        let chain = std::iter::successors(Some(start), |&block| only_jumps_to(block));
        chain.take(function.blocks.len() + 1).last().filter(|&end| only_jumps_to(end).is_none()).unwrap_or(start)
    };
    (0..function.blocks.len()).map(|block| Label(target(block) as u32)).collect()
}

impl Encoder<'_> {
    fn blocks(&mut self, order: &Order) {
        let mut laid_out = Vec::new();
        let mut is_loop_top = false;
        for &block in &order.layout {
            let label = Label(order.index[block] as u32);
            is_loop_top |= order.loop_tops.contains(block);
            if self.target(label) == label {
                laid_out.push((label, std::mem::take(&mut is_loop_top)));
            }
        }
        let copies = Copies::at_block_starts(self.function, self.allocation);
        for (place, &(label, is_loop_top)) in laid_out.iter().enumerate() {
            if is_loop_top {
                self.assembler.align(LOOP_ALIGNMENT, LOOP_ALIGNMENT);
            }
            self.assembler.bind(label);
            self.copies = copies[label.0 as usize];
            self.next_block = laid_out.get(place + 1).map(|&(next, _)| next);
            for step in self.allocation.block_insts_and_edits(self.function, regalloc2::Block::new(label.0 as usize)) {
                match step {
                    InstOrEdit::Inst(instruction) => {
                        self.copies.forget_written(self.function, self.allocation, instruction);
                        self.pieces(instruction, 0);
                    }
                    InstOrEdit::Edit(&Edit::Move { from, to }) => {
                        if !self.copies.are_equal(from, to) {
                            self.copy(self.copies.nearest(from), to);
                        }
                        self.copies.note_move(from, to);
                    }
                }
            }
        }
        (self.next_block, self.copies) = Default::default();
    }

    fn slow_paths(&mut self) {
        for (instruction, first) in std::mem::take(&mut self.postponed) {
            self.pieces(instruction, first);
        }
        self.note(None, Vec::new());
        let stub = self.function.constants[&(calls::service_stub() as u128)];
        for ((exit, operands), label) in std::mem::take(&mut self.departures) {
            self.assembler.bind(label);
            self.operation(Code::Call_rm64, &[Placed::Memory(at_constant())], Some(stub), false);
            let site = Site { service: Service::Deoptimize(exit), operands, ..Site::default() };
            self.sites.push(PendingSite { after_call: self.assembler.label(), landing: None, site });
        }
    }

    fn finish(mut self) -> MachineCode {
        let end = self.assembler.label();
        self.assembler.align(size_of::<u128>(), size_of::<u128>());
        for (bits, &label) in &self.function.constants {
            self.assembler.bind(label);
            self.assembler.bytes(&bits.to_le_bytes());
        }
        for (table, entries) in &self.function.tables {
            self.assembler.bind(*table);
            for &entry in entries {
                self.assembler.distance(*table, self.target(entry));
            }
        }
        let code = self.assembler.finish();
        let sites = self.sites.into_iter().map(|PendingSite { after_call, landing, site }| Site {
            return_offset: code.offset(after_call),
            landing: landing.map(|landing| code.offset(landing)),
            ..site
        });
        let patches = self.patches.iter().map(|&(at, to)| Patch { at: code.offset(at), to: code.offset(to) });
        let notes = self.notes.into_iter().map(|(at, note)| Note { offset: code.offset(at), ..note });
        MachineCode {
            instruction_bytes: code.offset(end) as usize,
            frame_bytes: self.frame_bytes,
            sites: sites.collect(),
            exits: self.function.exits.clone(),
            patches: patches.collect(),
            notes: notes.collect(),
            bytes: code.bytes,
        }
    }

    fn target(&self, label: Label) -> Label {
        self.targets.get(label.0 as usize).copied().unwrap_or(label)
    }

    fn go_to(&mut self, label: Label) {
        if Some(self.target(label)) != self.next_block {
            self.assembler.jump(None, self.target(label));
        }
    }

    fn pieces(&mut self, id: Inst, first: usize) {
        let instruction = &self.function.instructions[id.index()];
        let mut is_locked = false;
        for (index, piece) in instruction.pieces.iter().enumerate().skip(first) {
            if !matches!(piece, Piece::Op(..) | Piece::Bind(_) | Piece::Site(_)) {
                self.note(instruction.position, Vec::new());
            }
            match *piece {
                Piece::Op(code, ref args) => self.op(id, code, args, std::mem::take(&mut is_locked)),
                Piece::Lock => is_locked = true,
                Piece::Bind(label) => self.assembler.bind(label),
                Piece::Jump(None, to) if index + 1 == instruction.pieces.len() => self.go_to(to),
                Piece::Jump(when, to) => self.assembler.jump(when, self.target(to)),
                Piece::Branch { when, yes, no } => {
                    let falls_to_yes = Some(self.target(yes)) == self.next_block;
                    let (when, taken, other) = if falls_to_yes { (!when, no, yes) } else { (when, yes, no) };
                    self.assembler.jump(Some(when), self.target(taken));
                    self.go_to(other);
                }
                Piece::Depart(when, departure) => {
                    let way_out = self.way_out(id, departure);
                    self.assembler.jump(when, way_out);
                }
                Piece::DepartOnceInvalid(departure) => {
                    let patch = (self.assembler.label(), self.way_out(id, departure));
                    self.patches.push(patch);
                    self.assembler.room_for_patch();
                }
                Piece::Site(ref plan) => self.site(id, instruction, plan),
                Piece::OutOfLine => return self.postponed.push((id, index + 1)),
                Piece::PushFrame => self.move_stack([Code::Sub_rm64_imm8, Code::Sub_rm64_imm32]),
                Piece::PopFrame => self.move_stack([Code::Add_rm64_imm8, Code::Add_rm64_imm32]),
            }
        }
    }

    fn move_stack(&mut self, [near, far]: [Code; 2]) {
        if self.frame_bytes > 0 {
            let code = if i8::try_from(self.frame_bytes).is_ok() { near } else { far };
            let args = [Placed::Register(Register::RSP), Placed::Immediate(self.frame_bytes as i64)];
            self.operation(code, &args, None, false);
        }
    }

    fn location(&self, id: Inst, slot: Slot) -> Location {
        let operand = self.function.instructions[id.index()].operands[usize::from(slot.0)];
        let allocation = self.allocation.inst_allocs(id)[usize::from(slot.0)];
        let home = match allocation.as_reg() {
            Some(register) if register.class() == RegClass::Int => Home::Integer(register.hw_enc() as u8),
            Some(register) => Home::Float(register.hw_enc() as u8),
            None => Home::Frame((allocation.index() * WORD) as u16),
        };
        Location { home, is_narrow: self.function.content(operand.vreg()) == Content::NarrowReference }
    }

    fn way_out(&mut self, id: Inst, Departure { exit, first }: Departure) -> Label {
        let slots = first.0..first.0 + self.function.exits[exit as usize].operand_count as u16;
        let operands = slots.map(|slot| self.location(id, Slot(slot))).collect();
        *self.departures.entry((exit, operands)).or_insert_with(|| self.assembler.label())
    }

    fn site(&mut self, id: Inst, instruction: &Instruction, plan: &SitePlan) {
        let after_call = self.assembler.label();
        let landing = match plan.on_throw {
            OnThrow::Unwind => None,
            OnThrow::Resume => Some(after_call),
            OnThrow::Depart(departure) => Some(self.way_out(id, departure)),
        };
        let mut roots = Vec::new();
        for (slot, operand) in (0..).zip(&instruction.operands) {
            if roots::is_visible(instruction, operand) && self.function.content(operand.vreg()) != Content::Number {
                roots.push(self.location(id, Slot(slot)));
            }
        }
        let position = instruction.position.expect("a call comes from a node");
        let site = Site {
            service: plan.service,
            operands: plan.operands.iter().map(|&slot| self.location(id, slot)).collect(),
            roots: roots.into(),
            frames: self.frames.entry(position).or_insert_with(|| Frames::at(self.graph, position)).clone(),
            ..Site::default()
        };
        self.sites.push(PendingSite { after_call, landing, site });
    }

    fn copy(&mut self, from: Allocation, to: Allocation) {
        let class = from.as_reg().or(to.as_reg()).expect("the allocator never copies from memory to memory").class();
        let code = match (class, from.is_stack(), to.is_stack()) {
            (RegClass::Int, _, true) => Code::Mov_rm64_r64,
            (RegClass::Int, _, false) => Code::Mov_r64_rm64,
            (_, false, false) => Code::VEX_Vmovaps_xmm_xmmm128,
            (_, true, _) if self.function.has_vectors => Code::VEX_Vmovups_xmm_xmmm128,
            (_, _, _) if self.function.has_vectors => Code::VEX_Vmovups_xmmm128_xmm,
            (_, true, _) => Code::VEX_Vmovsd_xmm_m64,
            (_, _, _) => Code::VEX_Vmovsd_m64_xmm,
        };
        let size = if class == RegClass::Int { Size::Long } else { Size::Xmm };
        self.note(None, Vec::new());
        self.operation(code, &[place(to, size), place(from, size)], None, false);
    }

    fn op(&mut self, id: Inst, code: Code, args: &[Arg], is_locked: bool) {
        let allocations = self.allocation.inst_allocs(id);
        let register = |slot: Slot| {
            Size::Long.name(allocations[usize::from(slot.0)].as_reg().expect("an address is made of registers"))
        };
        let mut constant = None;
        let mut placed: SmallVec<[Placed; 4]> = SmallVec::new();
        for &arg in args {
            placed.push(match arg {
                Arg::Operand(slot, size) => place(self.copies.nearest(allocations[usize::from(slot.0)]), size),
                Arg::Fixed(register) => Placed::Register(register),
                Arg::Immediate(number) => Placed::Immediate(number),
                Arg::Constant(label) => {
                    constant = Some(label);
                    Placed::Memory(at_constant())
                }
                Arg::Memory(Address { base, index, scale, offset }) => {
                    let base = match base {
                        Base::None => Register::None,
                        Base::Register(slot) => register(slot),
                        Base::Fixed(register) => register,
                    };
                    Placed::Memory(memory(base, index.map_or(Register::None, register), scale, offset))
                }
            });
        }
        if self.graph.sightings.is_some() {
            self.note(self.function.instructions[id.index()].position, self.named_registers(id, args));
        }
        let (code, placed) = shorter_form(code, &placed).map_or((code, placed), |(code, two)| (code, two[..].into()));
        self.operation(code, &placed, constant, is_locked);
    }

    fn operation(&mut self, code: Code, args: &[Placed], constant: Option<Label>, is_locked: bool) {
        use Placed::{Immediate as I, Memory as M, Register as R};
        use iced_x86::Instruction as X;

        let made = match *args {
            [] => Ok(X::with(code)),
            [R(a)] => X::with1(code, a),
            [M(a)] => X::with1(code, a),
            [R(a), R(b)] => X::with2(code, a, b),
            [R(a), M(b)] => X::with2(code, a, b),
            [M(a), R(b)] => X::with2(code, a, b),
            [R(a), I(b)] => X::with2(code, a, b),
            [M(a), I(b)] => X::with2(code, a, b as i32),
            [R(a), R(b), R(c)] => X::with3(code, a, b, c),
            [R(a), R(b), M(c)] => X::with3(code, a, b, c),
            [R(a), M(b), R(c)] => X::with3(code, a, b, c),
            [R(a), R(b), I(c)] => X::with3(code, a, b, c as i32),
            [R(a), M(b), I(c)] => X::with3(code, a, b, c as i32),
            [R(a), R(b), R(c), R(d)] => X::with4(code, a, b, c, d),
            [R(a), R(b), R(c), I(d)] => X::with4(code, a, b, c, d as i32),
            [R(a), R(b), M(c), I(d)] => X::with4(code, a, b, c, d as i32),
            _ => unreachable!("{code:?} has no such operands"),
        };
        let mut made = made.unwrap_or_else(|error| panic!("{code:?}: {error}"));
        made.set_has_lock_prefix(is_locked);
        self.assembler.instruction(&made, constant);
    }

    /// Says where the instructions from here on come from, if the code is to be listed.
    fn note(&mut self, position: Option<Position>, registers: Vec<(String, Value)>) {
        if self.graph.sightings.is_some() {
            self.notes.push((self.assembler.label(), Note { offset: 0, position, registers }));
        }
    }

    /// The registers that an operation names, each with the value in it.
    fn named_registers(&self, id: Inst, args: &[Arg]) -> Vec<(String, Value)> {
        let mut named = Vec::new();
        let mut name = |slot: Slot, size: Size| {
            let operand = self.function.instructions[id.index()].operands[usize::from(slot.0)];
            let register = self.allocation.inst_allocs(id)[usize::from(slot.0)].as_reg();
            if let Some((register, value)) = register.zip(self.function.registers[operand.vreg().vreg()].value) {
                named.push((format!("{:?}", size.name(register)).to_lowercase(), value));
            }
        };
        for &arg in args {
            match arg {
                Arg::Operand(slot, size) => name(slot, size),
                Arg::Memory(Address { base, index, .. }) => {
                    if let Base::Register(base) = base {
                        name(base, Size::Long);
                    }
                    index.inspect(|&index| name(index, Size::Long));
                }
                _ => {}
            }
        }
        named
    }
}

fn place(allocation: Allocation, size: Size) -> Placed {
    match allocation.as_reg() {
        Some(register) => Placed::Register(size.name(register)),
        None => Placed::Memory(memory(Register::RSP, Register::None, 1, (allocation.index() * WORD) as i32)),
    }
}

fn memory(base: Register, index: Register, scale: u8, offset: i32) -> MemoryOperand {
    // The encoder takes 1 for "as short as it can be", and 8 for the full form in a 64-bit address.
    let offset_size = if base == Register::None { 8 } else { (offset != 0).into() };
    MemoryOperand::new(base, index, scale.into(), offset.into(), offset_size, false, Register::None)
}

fn at_constant() -> MemoryOperand {
    MemoryOperand::with_base_displ(Register::RIP, 0)
}

/// An instruction that does the same with the registers that this one has been given. Flags never outlive one step.
fn shorter_form(code: Code, args: &[Placed]) -> Option<(Code, [Placed; 2])> {
    let size = if matches!(code, Code::Lea_r64_m | Code::Cmp_rm64_imm8) { Size::Long } else { Size::Int };
    match (code, args) {
        (Code::Cmp_rm32_imm8 | Code::Cmp_rm64_imm8, &[tested @ Placed::Register(_), Placed::Immediate(0)]) => {
            Some((size.pick([Code::Test_rm32_r32, Code::Test_rm64_r64]), [tested, tested]))
        }
        (Code::Lea_r32_m | Code::Lea_r64_m, &[Placed::Register(result), Placed::Memory(sum)]) => {
            let as_result = |term: Register| Placed::Register(size.pick([term.full_register32(), term]));
            let is_result = |term: Register| term == result.full_register();
            let is_sum_of_two = sum.scale == 1 && sum.displacement == 0 && sum.base.is_gpr() && sum.index.is_gpr();
            let (codes, added) = if is_result(sum.base) && sum.index == Register::None {
                let is_small = i8::try_from(sum.displacement).is_ok();
                let codes = [[Code::Add_rm32_imm32, Code::Add_rm64_imm32], [Code::Add_rm32_imm8, Code::Add_rm64_imm8]];
                (codes[usize::from(is_small)], Placed::Immediate(sum.displacement))
            } else if is_sum_of_two && (is_result(sum.base) || is_result(sum.index)) {
                let other = if is_result(sum.base) { sum.index } else { sum.base };
                ([Code::Add_r32_rm32, Code::Add_r64_rm64], as_result(other))
            } else {
                return None;
            };
            Some((size.pick(codes), [Placed::Register(result), added]))
        }
        _ => None,
    }
}
