//! Tests of translation, on methods that the class writer builds.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::translate;
use crate::classfile::Opcode::*;
use crate::classfile::{
    AccessFlags, ClassFile, ClassWriter, CodeWriter, FieldType, FlatMarks, MethodDescriptor, OBJECT, Opcode,
};
use crate::code::{Failure, Instr, Marker, Pc, RegisterCode, Resolver};
use crate::layout::{ClassWord, Form, Scalar, Signature, ValueLayout};

const INT: FieldType = FieldType::Int;
const PAIR: FieldType = FieldType::Object("Pair");

/// `Empty`, `Pair(int a, int b)` and `Nest(int a, Pair pair)`.
static VALUES: LazyLock<[&ValueLayout; 3]> = LazyLock::new(|| {
    let value = |name, fields: &[_]| {
        &*Box::leak(Box::new(ValueLayout::new(name, ClassWord::OF_NO_CLASS, false, fields.to_vec()).unwrap()))
    };
    let int = |name| (name, "I", Form::Scalar(Scalar::Int));
    let pair = value("Pair", &[int("a"), int("b")]);
    [value("Empty", &[]), pair, value("Nest", &[int("a"), ("pair", "LPair;", Form::Flat(pair))])]
});

struct Values;

impl Resolver for Values {
    fn value_layout(&mut self, name: &'static str) -> Result<&'static ValueLayout, Failure> {
        VALUES.iter().copied().find(|value| value.name == name).ok_or(Failure(7))
    }

    fn check_value_field(&mut self, _: u16) -> Result<(), Failure> {
        Ok(())
    }
}

fn form(declared: FieldType<'static>) -> Form {
    declared
        .class_name()
        .and_then(|name| Values.value_layout(name).ok())
        .map_or(Form::Scalar(declared.into()), Form::Flat)
}

/// Translates a static method in which every value is flat.
fn translated(descriptor: &'static str, body: impl FnOnce(&mut CodeWriter)) -> RegisterCode {
    let mut writer = ClassWriter::new(AccessFlags::SUPER, "C", OBJECT, &[]);
    writer.knows_values().method(AccessFlags::STATIC, "m", descriptor, FlatMarks::default(), body);
    let class = Box::leak(Box::new(ClassFile::parse(writer.finish().unwrap().leak()).unwrap()));
    let types = MethodDescriptor::parse(descriptor).unwrap();
    let signature =
        Signature { parameters: types.parameters.into_iter().map(form).collect(), result: types.result.map(form) };
    translate(class, &class.methods[0], &signature, &mut Values).unwrap()
}

/// The instructions, with their pool indices left out.
fn listing(descriptor: &'static str, body: impl FnOnce(&mut CodeWriter)) -> Vec<String> {
    let code = translated(descriptor, body);
    let words =
        |pc| code.describe(Pc(pc)).split(' ').filter(|word| !word.starts_with('#')).collect::<Vec<_>>().join(" ");
    (0..code.instrs.len() as u32).map(words).collect()
}

fn mark<'c, 'w>(code: &'c mut CodeWriter<'w>, marker: Marker, class: &str) -> &'c mut CodeWriter<'w> {
    code.invoke(Invokestatic, "Markers", marker.name(), &format!("(L{class};)L{class};"))
}

#[test]
fn a_counting_loop_takes_one_instruction_for_each_statement() {
    let code = listing("(JJI)I", |code| {
        let (top, end) = (code.label(), code.label());
        code.place(top).load(FieldType::Long, 0).load(FieldType::Long, 2).op(Lcmp).jump(Ifge, end);
        code.load(INT, 4).load(INT, 4).op(Imul).store(INT, 4).jump(Goto, top);
        code.place(end).load(INT, 4).op(Ireturn);
    });
    assert_eq!(code, ["loop 0", "if r0 >= r1 goto @4", "r2 = mul.int r2, r2", "goto @0", "return r2"]);
}

#[test]
fn a_flat_new_allocates_nothing_and_fields_cost_nothing() {
    let code = listing("(LNest;)LPair;", |code| {
        code.class_op(New, "Pair").op(Dup).op(Aload0).field(Getfield, "Nest", "pair", "LPair;");
        mark(code, Marker::Read, "Pair").field(Getfield, "Pair", "b", "I").op(Ineg).op(Iconst1);
        code.invoke(Invokespecial, "Pair", "<init>", "(II)V");
        mark(code, Marker::Unbox, "Pair").op(Areturn);
    });
    assert_eq!(code, ["initialize", "r3 = neg.int r2", "r4 = 1", "r3..r4 = call special r3..r4", "return r3..r4"]);
}

#[test]
fn only_a_known_array_of_values_is_read_flat() {
    let load =
        |code: &mut CodeWriter| _ = mark(code.op(Aload0).op(Iload1).op(Aaload), Marker::Read, "Pair").op(Areturn);
    assert_eq!(listing("([LPair;I)LPair;", load), ["r2..r3 = Pair r0[r1]", "return r2..r3"]);
    let through_a_view = listing("([LPair;I[Ljava/lang/Object;)LPair;", |code| {
        let top = code.label();
        mark(code.place(top).op(Aload0).op(Iload1).op(Aaload), Marker::Read, "Pair");
        code.op(Pop).op(Aload2).op(Astore0).jump(Goto, top);
    });
    assert_eq!(through_a_view[1..3], ["r3 = reference r0[r1]", "r3..r4 = unbox Pair r3 or default"]);
}

#[test]
fn a_missing_value_class_fails_only_its_own_path() {
    let code = listing("(I)V", |code| {
        let skip = code.label();
        code.op(Iload0).jump(Ifeq, skip).op(AconstNull);
        mark(code, Marker::Unbox, "Missing").op(Pop).place(skip).op(Return);
    });
    assert_eq!(code, ["if r0 == 0 goto @2", "fail 7", "return ()"]);
}

#[test]
fn a_result_is_narrowed_unless_every_path_fits() {
    let choice = |other| {
        listing("(I)Z", |code| {
            let (no, end) = (code.label(), code.label());
            code.op(Iload0).jump(Ifeq, no).op(Iconst1).jump(Goto, end).place(no).op(other).place(end).op(Ireturn);
        })
    };
    assert_eq!(choice(Iconst0)[4..], ["return r1"]);
    assert_eq!(choice(Iconst2)[4..], ["r1 = toboolean.int r1", "return r1"]);
}

#[test]
fn each_call_of_a_subroutine_returns_to_its_own_place() {
    let code = translated("(I)V", |code| {
        let double = code.label();
        code.jump(Jsr, double).jump(Jsr, double).op(Iload0).invoke(Invokestatic, "C", "see", "(I)V").op(Return);
        code.place(double).store(PAIR, 1).op(Iload0).op(Iload0).op(Iadd).op(Istore0).op(Wide).op_with(Ret, 1);
    });
    assert_eq!(run(&code, &[3]), [12]);
}

/// Runs register code, and gives the ints that its calls receive, those in boxes included.
fn run(code: &RegisterCode, arguments: &[u64]) -> Vec<u64> {
    const GARBAGE: u64 = 0xBAD;
    let mut slots = vec![GARBAGE; code.frame_size.into()];
    slots[..arguments.len()].copy_from_slice(arguments);
    let mut boxes = Vec::<Vec<u64>>::new();
    let mut seen = Vec::new();
    let mut pc = Pc(0);
    loop {
        let operands = code.operands(pc);
        let read: Vec<u64> = operands.reads.into_iter().flatten().map(|slot| slots[slot]).collect();
        let written = match code.instrs[pc.index()] {
            Instr::Return { .. } => return seen,
            Instr::Const { bits, .. } => vec![bits],
            Instr::Increment { by, .. } => vec![(read[0] as i32).wrapping_add(by) as u64],
            Instr::Binary { op, kind, .. } => vec![op.apply(kind, read[0], read[1]).unwrap()],
            Instr::Box { .. } => {
                boxes.push(read);
                vec![boxes.len() as u64 - 1]
            }
            Instr::Unbox { .. } => boxes[read[0] as usize].clone(),
            Instr::Call { args, site } => {
                for (scalar, slot) in
                    code.calls[site.index()].signature.parameters.iter().flat_map(|form| form.scalars()).zip(read)
                {
                    seen.extend(if scalar == Scalar::Ref { boxes[slot as usize].clone() } else { vec![slot] });
                }
                slots[args.index()..].fill(GARBAGE);
                vec![]
            }
            Instr::Move { .. } | Instr::MoveRun { .. } | Instr::Jump { .. } | Instr::LoopHeader { .. } => read,
            other => panic!("unexpected {other:?}"),
        };
        slots[operands.writes].copy_from_slice(&written);
        pc = code.successors(pc).next().unwrap();
    }
}

/// An operand's type and leaves.
type Datum = (FieldType<'static>, Vec<u64>);

/// A plain stack machine that writes the bytecode for what it does.
struct Model {
    locals: Vec<Datum>,
    stack: Vec<Datum>,
    seen: Vec<u64>,
}

impl Model {
    /// Does the chosen thing, if the stack allows it. Locals lie two apart, so that any of them can hold a long.
    fn act(&mut self, code: &mut CodeWriter, choice: u8, n: usize) {
        let local = n % self.locals.len();
        let top = self.stack.last().cloned();
        match (choice, top) {
            (0..=3, _) => {
                code.load(self.locals[local].0, 2 * local as u16);
                self.stack.push(self.locals[local].clone());
            }
            (4, _) => {
                code.int(n as i32);
                self.stack.push((INT, vec![n as u64]));
            }
            (5 | 6, Some((declared, _))) => {
                code.store(declared, 2 * local as u16);
                self.locals[local] = self.stack.pop().unwrap();
            }
            (7, _) if self.locals[local].0 == INT => {
                code.op_with(Iinc, (2 * local as u16) << 8 | 5);
                self.locals[local].1[0] += 5;
            }
            (8, _) if matches!(self.stack[..], [.., (INT, _), (INT, _)]) => {
                code.op(Iadd);
                let b = self.stack.pop().unwrap().1[0];
                self.stack.last_mut().unwrap().1[0] += b;
            }
            (8 | 9, Some((FieldType::Object(class), leaves))) if class != "Empty" => {
                let field = &Values.value_layout(class).unwrap().fields[n % 2];
                code.field(Getfield, class, field.name, field.descriptor);
                if let Some(nested) = field.form.value() {
                    mark(code, Marker::Read, nested.name);
                }
                *self.stack.last_mut().unwrap() =
                    (FieldType::parse(field.descriptor).unwrap(), leaves[field.slots.clone()].to_vec());
            }
            (10, Some((FieldType::Object(class), _))) => _ = mark(mark(code, Marker::Box, class), Marker::Unbox, class),
            (11, _) => self.call(code, self.stack.len().min(n % 4), n / 4),
            (12, _) => {
                let next = code.label();
                code.jump(Goto, next).place(next);
            }
            _ => {
                let shuffles = [
                    (Dup, 1, 0),
                    (DupX1, 1, 1),
                    (DupX2, 1, 2),
                    (Dup2, 2, 0),
                    (Dup2X1, 2, 1),
                    (Dup2X2, 2, 2),
                    (Swap, 1, 1),
                ];
                self.shuffle(code, shuffles[n % shuffles.len()]);
            }
        }
    }

    fn shuffle(&mut self, code: &mut CodeWriter, (opcode, words, words_under): (Opcode, usize, usize)) -> Option<()> {
        let start = |words| {
            (0..=self.stack.len())
                .find(|&start| self.stack[start..].iter().map(|datum| datum.0.words()).sum::<usize>() == words)
        };
        let top = start(words)?;
        let under = start(words + words_under)?;
        code.op(opcode);
        let copy = if opcode == Swap { self.stack.split_off(top) } else { self.stack[top..].to_vec() };
        self.stack.splice(under..under, copy);
        Some(())
    }

    /// Passes the top operands to a method, which takes as an `Object` each value whose bit is set in `boxed`.
    fn call(&mut self, code: &mut CodeWriter, count: usize, boxed: usize) {
        let arguments = self.stack.split_off(self.stack.len() - count);
        let parameter = |(index, (declared, _)): (usize, &Datum)| {
            if declared.is_reference() && boxed >> index & 1 == 1 { FieldType::Object(OBJECT) } else { *declared }
        };
        let descriptor =
            MethodDescriptor { parameters: arguments.iter().enumerate().map(parameter).collect(), result: None };
        code.invoke(Invokestatic, "C", "see", &descriptor.to_string());
        self.seen.extend(arguments.into_iter().flat_map(|(_, leaves)| leaves));
    }
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_lazy_stack_moves_what_a_plain_one_does(choices in prop::collection::vec((0..17u8, 0..1000usize), 0..60)) {
        let types = [INT, FieldType::Long, FieldType::Object("Empty"), PAIR, FieldType::Object("Nest")];
        let mut leaves = 2000..;
        let locals = types.map(|declared| (declared, leaves.by_ref().take(form(declared).width()).collect::<Vec<_>>()));
        let mut model = Model { locals: locals.to_vec(), stack: Vec::new(), seen: Vec::new() };
        let code = translated("(IIJLEmpty;LEmpty;LPair;LEmpty;LNest;)V", |code| {
            for &(choice, n) in choices.iter() { model.act(code, choice, n); }
            for local in 0..types.len() {
                model.act(code, 0, local);
            }
            while !model.stack.is_empty() {
                model.call(code, 1, 0);
            }
            code.op(Return);
        });
        prop_assert_eq!(run(&code, &[2000, 0, 2001, 2002, 2003, 2004, 2005, 2006]), model.seen, "\n{}", code);
    }
}
