//! The effect of each instruction on a [`Frame`]. Verification and translation both take their steps here.

use super::action::Action;
use super::frame::{Frame, Type};
use super::marker::{Marker, MarkerCall};
use super::subtyping::{Subtyping, array_of, element_name};
use crate::classfile::{
    Bytecode, CONSTRUCTOR, ClassFile, Code, Constant, FieldType, FlatMarks, Handler, MethodDescriptor, MethodInfo,
    OBJECT, Opcode, Operand,
};
use crate::code::error::{Result, ensure, reject};
use crate::code::{BinaryOp, Condition, SlotSet, UnaryOp};
use crate::layout::{Kind, Scalar};

pub const THROWABLE: Type = Type::Reference("java/lang/Throwable");

/// The rules under which one method's types flow.
pub struct Rules<'a, 'h> {
    pub class: &'h ClassFile<'a>,
    pub method: &'h MethodInfo<'a>,
    pub code: &'h Code<'a>,
    pub subtyping: Subtyping<'a, 'h>,
    result: Option<FieldType<'a>>,
}

impl<'a, 'h> Rules<'a, 'h> {
    /// Also gives the frame in which the method starts.
    pub fn new(
        class: &'h ClassFile<'a>,
        method: &'h MethodInfo<'a>,
        marks: FlatMarks,
        subtyping: Subtyping<'a, 'h>,
    ) -> Result<(Self, Frame<'a>)> {
        let Some(code) = &method.code else { reject!("Missing code") };
        let descriptor = MethodDescriptor::parse(method.descriptor)?;
        let rules = Rules { class, method, code, subtyping, result: descriptor.result };
        let mut frame = Frame::empty();
        frame.locals.reserve(usize::from(code.max_locals).min(64));
        if rules.builds_value() {
            frame.awaits_super = true;
            frame.unassigned = SlotSet::empty(class.fields.len() as u16);
            for (index, field) in class.fields.iter().enumerate() {
                if !field.is_static() {
                    frame.unassigned.insert(index..index + 1);
                }
            }
            frame.locals.push(Type::UnfinishedValue);
        } else if method.name == CONSTRUCTOR && class.name != OBJECT {
            frame.awaits_super = true;
            frame.locals.push(Type::UninitializedThis);
        } else if !method.is_static() {
            frame.locals.push(Type::marked(FieldType::Object(class.name), marks.receiver()));
        }
        for (index, &parameter) in descriptor.parameters.iter().enumerate() {
            frame.set_local(frame.locals.len(), Type::marked(parameter, marks.parameter(index)));
        }
        ensure!(frame.locals.len() <= code.max_locals.into(), "Arguments can't fit into locals");
        Ok((rules, frame))
    }

    /// Whether flat values are told from references. Otherwise markers are the plain calls that other JVMs see.
    #[inline]
    pub fn tracks_values(&self) -> bool {
        matches!(self.subtyping, Subtyping::Names)
    }

    /// Whether the method is the constructor of a flat value.
    pub fn builds_value(&self) -> bool {
        self.tracks_values() && self.class.value.is_some() && self.method.name == CONSTRUCTOR
    }

    /// The type of what a handler receives.
    pub fn caught(&self, handler: &Handler) -> Result<Type<'a>> {
        Ok(if handler.catch_type == 0 {
            THROWABLE
        } else {
            Type::Reference(self.class.pool.class_name(handler.catch_type)?)
        })
    }

    /// Applies one instruction. `marker` is the one that always and only runs right after it.
    #[inline]
    pub fn step(
        &mut self,
        frame: &mut Frame<'a>,
        bytecode: &Bytecode<'a>,
        marker: Option<MarkerCall<'a>>,
    ) -> Result<Action<'a>> {
        use Opcode::*;
        let opcode = bytecode.opcode;
        let (popped, pushed) = opcode.effect();
        let among = |first: Opcode, last: Opcode| (first..=last).contains(&opcode);
        // Each arm is the result as it stands: unwrapping and rewrapping an action would copy it.
        match (bytecode.operand, pushed) {
            (Operand::Local(local), Some(letter)) => self.load(frame, local, kind(letter)),
            (Operand::Local(local), None) => match (popped, frame.local(local.into())) {
                (&[letter], _) => self.store(frame, local, kind(letter)),
                (_, Type::ReturnAddress(context)) => Ok(Action::LeaveSubroutine(context)),
                (_, found) => reject!("Bad local variable type: ret finds {found}"),
            },
            (Operand::Increment { local, amount }, _) => match frame.local(local.into()) {
                Type::Int => Ok(Action::Increment { local, amount }),
                found => reject!("Bad local variable type: iinc finds {found}"),
            },
            (Operand::Number(number), _) => {
                let kind = pushed.map_or(Kind::Int, kind);
                let bits = match kind {
                    Kind::Float => (number as f32).to_bits().into(),
                    Kind::Double => f64::from(number).to_bits(),
                    _ => number as u64,
                };
                frame.stack.push(kind.into());
                Ok(Action::Constant { kind, bits })
            }
            (Operand::Pool(index), _) => match opcode {
                Getstatic | Putstatic | Getfield | Putfield => self.field(frame, opcode, index, marker),
                Ldc | LdcW | Ldc2W => self.constant(frame, opcode, index),
                New | Anewarray | Checkcast | Instanceof => self.class_operation(frame, bytecode, index),
                _ => self.invoke(frame, bytecode, index, marker),
            },
            (Operand::Counted { index, count }, _) => match opcode {
                Invokeinterface => self.invoke(frame, bytecode, index, marker),
                _ => self.new_arrays(frame, index, count),
            },
            (Operand::Array(name), _) => {
                pop_kinds(frame, b"I")?;
                frame.stack.push(Type::Reference(name));
                Ok(Action::NewPrimitiveArray(FieldType::parse(&name[1..])?.into()))
            }
            (Operand::Target(target), _) => pop_kinds(frame, popped).map(|()| match opcode {
                Goto | GotoW => Action::Goto(target),
                Jsr | JsrW => Action::EnterSubroutine(target),
                _ => Action::If { when: condition(opcode), operands: popped.len(), target },
            }),
            (Operand::Switch(switch), _) => {
                ensure!(
                    switch.cases().is_sorted_by(|(earlier, _), (later, _)| earlier < later),
                    "The keys of a lookupswitch are out of order"
                );
                pop_kinds(frame, popped).map(|()| Action::Switch(switch))
            }
            (Operand::None, _) if among(Iaload, Saload) => self.array_load(frame, opcode, marker),
            (Operand::None, _) if among(Iastore, Sastore) => self.array_store(frame, opcode),
            (Operand::None, _) if among(Pop, Swap) => shuffle(frame, opcode),
            (Operand::None, _) if among(Ireturn, Return) => self.leave(frame, popped.first().copied().map(kind)),
            (Operand::None, Some(letter)) => {
                pop_kinds(frame, popped)?;
                frame.stack.push(kind(letter).into());
                Ok(arithmetic(opcode, kind(popped[0])))
            }
            (Operand::None, None) => match opcode {
                AconstNull => {
                    frame.stack.push(Type::Null);
                    Ok(Action::Constant { kind: Kind::Ref, bits: 0 })
                }
                Arraylength => {
                    self.pop_array(frame, |_| true)?;
                    frame.stack.push(Type::Int);
                    Ok(Action::ArrayLength)
                }
                Athrow => self.pop(frame, THROWABLE).map(|_| Action::Throw),
                Monitorenter => pop_kinds(frame, popped).map(|()| Action::MonitorEnter),
                Monitorexit => pop_kinds(frame, popped).map(|()| Action::MonitorExit),
                _ => Ok(Action::Drop(0)),
            },
        }
    }

    /// Pops what must be assignable to `expected`, and gives its own type.
    #[inline]
    pub(super) fn pop(&mut self, frame: &mut Frame<'a>, expected: Type<'a>) -> Result<Type<'a>> {
        let found = frame.pop()?;
        self.expect(found, expected)?;
        Ok(found)
    }

    #[inline]
    pub(super) fn expect(&mut self, found: Type<'a>, expected: Type<'a>) -> Result<()> {
        ensure!(
            self.subtyping.is_assignable(found, expected)?,
            "Bad type on operand stack: expected {expected}, found {found}"
        );
        Ok(())
    }

    /// Only verification holds a method to the stack size that it declares.
    #[inline]
    pub fn check_depth(&self, frame: &Frame<'a>) -> Result<()> {
        let limit = usize::from(self.code.max_stack);
        if self.subtyping.is_checked() && 2 * frame.stack.len() > limit {
            ensure!(frame.stack.iter().map(|entry| entry.words()).sum::<usize>() <= limit, "Operand stack overflow");
        }
        Ok(())
    }

    #[inline]
    fn load(&self, frame: &mut Frame<'a>, local: u16, kind: Kind) -> Result<Action<'a>> {
        let found = frame.local(local.into());
        ensure!(found.moves_as(kind), "Bad local variable type: local {local} holds {found}");
        let is_finished =
            matches!(found, Type::UnfinishedValue) && !frame.awaits_super && frame.unassigned.iter().next().is_none();
        frame.stack.push(if is_finished { Type::Flat(self.class.name) } else { found });
        Ok(Action::Load(local))
    }

    fn store(&self, frame: &mut Frame<'a>, local: u16, kind: Kind) -> Result<Action<'a>> {
        let found = frame.pop()?;
        let fits = found.moves_as(kind) || (kind == Kind::Ref && matches!(found, Type::ReturnAddress(_)));
        ensure!(fits, "Bad type on operand stack: this store cannot take {found}");
        ensure!(
            usize::from(local) + found.words() <= self.code.max_locals.into(),
            "Illegal local variable number {local}"
        );
        frame.set_local(local.into(), found);
        Ok(Action::Store(local))
    }

    fn constant(&self, frame: &mut Frame<'a>, opcode: Opcode, index: u16) -> Result<Action<'a>> {
        let (loaded, bits) = match self.class.pool.get(index)? {
            Constant::Integer(number) => (Type::Int, Some(number as u64)),
            Constant::Long(number) => (Type::Long, Some(number as u64)),
            Constant::Float(number) => (Type::Float, Some(number.to_bits().into())),
            Constant::Double(number) => (Type::Double, Some(number.to_bits())),
            Constant::String(_) => (Type::Reference("java/lang/String"), None),
            Constant::Class(_) if self.class.major >= 49 => (Type::Reference("java/lang/Class"), None),
            Constant::MethodType(_) => (Type::Reference("java/lang/invoke/MethodType"), None),
            Constant::MethodHandle { .. } => (Type::Reference("java/lang/invoke/MethodHandle"), None),
            Constant::Dynamic(constant) => (FieldType::parse(constant.descriptor)?.into(), None),
            _ => reject!("Constant {index} cannot be loaded"),
        };
        ensure!((loaded.words() == 2) == (opcode == Opcode::Ldc2W), "{} cannot load {loaded}", opcode.mnemonic());
        frame.stack.push(loaded);
        let kind = loaded.kind().unwrap_or(Kind::Ref);
        Ok(bits.map_or(Action::LoadConstant { kind, constant: index }, |bits| Action::Constant { kind, bits }))
    }

    fn class_operation(&mut self, frame: &mut Frame<'a>, bytecode: &Bytecode, index: u16) -> Result<Action<'a>> {
        let name = self.class.pool.class_name(index)?;
        let (result, action) = match bytecode.opcode {
            Opcode::New => {
                ensure!(dimensions(name) == 0, "Illegal new instruction for {name}");
                // An object from an earlier turn of a loop must not be initialized along with this one.
                let blank = Type::Uninitialized(bytecode.pc as u16);
                ensure!(!frame.stack.contains(&blank), "The object of this new instruction is still on the stack");
                frame.replace(blank, Type::Top);
                (blank, Action::New(index))
            }
            Opcode::Anewarray => {
                pop_kinds(frame, b"I")?;
                ensure!(dimensions(name) < FieldType::MAX_DIMENSIONS, "Array with too many dimensions");
                let array = if self.subtyping.follows(name) { array_of(name, self.class.pool.names) } else { OBJECT };
                (Type::Reference(array), Action::NewArray(index))
            }
            opcode => match self.pop(frame, Type::Reference(OBJECT))? {
                _ if opcode == Opcode::Instanceof => (Type::Int, Action::InstanceOf(index)),
                value @ Type::Flat(class) if class == name => (value, Action::Drop(0)),
                _ => (Type::Reference(name), Action::CheckCast(index)),
            },
        };
        frame.stack.push(result);
        Ok(action)
    }

    fn new_arrays(&self, frame: &mut Frame<'a>, class: u16, count: u8) -> Result<Action<'a>> {
        let name = self.class.pool.class_name(class)?;
        ensure!((1..=dimensions(name)).contains(&count.into()), "Illegal dimensions for multianewarray of {name}");
        for _ in 0..count {
            pop_kinds(frame, b"I")?;
        }
        frame.stack.push(Type::Reference(name));
        Ok(Action::NewMultiArray { class, dimensions: count })
    }

    fn pop_array(&mut self, frame: &mut Frame<'a>, holds: impl Fn(FieldType) -> bool) -> Result<Type<'a>> {
        let found = self.pop(frame, Type::Reference(OBJECT))?;
        if let (Type::Reference(name), true) = (found, self.subtyping.is_checked()) {
            let fits = FieldType::of_class(name).component().is_some_and(holds);
            ensure!(fits, "Bad type on operand stack: {name} is not the kind of array that this instruction takes");
        }
        Ok(found)
    }

    /// Pops an index and an array of such scalars, and gives the type of the element.
    fn pop_element(&mut self, frame: &mut Frame<'a>, scalar: Scalar) -> Result<Type<'a>> {
        pop_kinds(frame, b"I")?;
        let holds =
            |element: FieldType| scalar == element.into() || (scalar, element) == (Scalar::Byte, FieldType::Boolean);
        Ok(match (self.pop_array(frame, holds)?, scalar) {
            (Type::Reference(array), Scalar::Ref) if self.subtyping.follows(array) => {
                Type::Reference(element_name(array).unwrap_or(OBJECT))
            }
            _ => scalar.kind().into(),
        })
    }

    fn array_load(
        &mut self,
        frame: &mut Frame<'a>,
        opcode: Opcode,
        marker: Option<MarkerCall<'a>>,
    ) -> Result<Action<'a>> {
        let scalar = ELEMENTS[opcode as usize - Opcode::Iaload as usize];
        let element = self.pop_element(frame, scalar)?;
        let flat = match (marker, scalar) {
            (Some(MarkerCall { marker: Marker::Read, class }), Scalar::Ref) => Some(class),
            _ => None,
        };
        frame.stack.push(flat.map_or(element, Type::Flat));
        Ok(Action::ArrayLoad { scalar, flat, exact: flat.map(Type::Reference) == Some(element) })
    }

    fn array_store(&mut self, frame: &mut Frame<'a>, opcode: Opcode) -> Result<Action<'a>> {
        let scalar = ELEMENTS[opcode as usize - Opcode::Iastore as usize];
        let stored =
            self.pop(frame, if scalar == Scalar::Ref { Type::Reference(OBJECT) } else { scalar.kind().into() })?;
        let is_boolean = frame.stack.iter().nth_back(1) == Some(&Type::Reference("[Z"));
        let element = self.pop_element(frame, scalar)?;
        Ok(Action::ArrayStore {
            scalar: if is_boolean && scalar == Scalar::Byte { Scalar::Boolean } else { scalar },
            exact: matches!(stored, Type::Flat(value) if element == Type::Reference(value)),
        })
    }

    fn leave(&mut self, frame: &mut Frame<'a>, kind: Option<Kind>) -> Result<Action<'a>> {
        ensure!(kind == self.result.map(|result| Scalar::from(result).kind()), "Wrong return type");
        ensure!(!frame.awaits_super, "Constructor must call super() or this() before return");
        if let Some(result) = self.result {
            self.pop(frame, result.into())?;
        }
        Ok(Action::Return)
    }
}

/// In the order of the array instructions.
const ELEMENTS: [Scalar; 8] =
    [Scalar::Int, Scalar::Long, Scalar::Float, Scalar::Double, Scalar::Ref, Scalar::Byte, Scalar::Char, Scalar::Short];

/// The kind that a letter of the opcode table stands for.
#[inline]
fn kind(letter: u8) -> Kind {
    match letter {
        b'I' => Kind::Int,
        b'J' => Kind::Long,
        b'F' => Kind::Float,
        b'D' => Kind::Double,
        _ => Kind::Ref,
    }
}

#[inline]
fn pop_kinds(frame: &mut Frame, letters: &[u8]) -> Result<()> {
    for &letter in letters.iter().rev() {
        let found = frame.pop()?;
        let kind = kind(letter);
        let expected = if kind == Kind::Ref { Type::Reference(OBJECT) } else { kind.into() };
        let fits = found.moves_as(kind) && !matches!(found, Type::UnfinishedValue);
        ensure!(fits, "Bad type on operand stack: expected {expected}, found {found}");
    }
    Ok(())
}

fn dimensions(name: &str) -> usize {
    name.bytes().take_while(|&byte| byte == b'[').count()
}

fn shuffle<'a>(frame: &mut Frame<'a>, opcode: Opcode) -> Result<Action<'a>> {
    use Opcode::*;
    let count = frame.entries_in(if matches!(opcode, Pop2 | Dup2 | Dup2X1 | Dup2X2) { 2 } else { 1 }, 0)?;
    let words_under = match opcode {
        DupX1 | Dup2X1 | Swap => 1,
        DupX2 | Dup2X2 => 2,
        _ => 0,
    };
    let under = frame.entries_in(words_under, count)?;
    let top = frame.stack.len() - count;
    if matches!(opcode, Pop | Pop2) {
        frame.stack.truncate(top);
        return Ok(Action::Drop(count));
    }
    if opcode == Swap {
        frame.stack.swap(top - 1, top);
        return Ok(Action::Swap);
    }
    frame.stack.extend_from_within(top..);
    frame.stack[top - under..top + count].rotate_right(count);
    Ok(Action::Copy { count, under })
}

fn condition(opcode: Opcode) -> Condition {
    use Opcode::*;
    match opcode {
        Ifeq | IfIcmpeq | IfAcmpeq | Ifnull => Condition::Equal,
        Iflt | IfIcmplt => Condition::Less,
        Ifge | IfIcmpge => Condition::GreaterOrEqual,
        Ifgt | IfIcmpgt => Condition::Greater,
        Ifle | IfIcmple => Condition::LessOrEqual,
        Ifne | IfIcmpne | IfAcmpne | Ifnonnull => Condition::NotEqual,
        _ => unreachable!("{} is no conditional branch", opcode.mnemonic()),
    }
}

fn arithmetic<'a>(opcode: Opcode, kind: Kind) -> Action<'a> {
    use Opcode::*;
    let unary = |op| Action::Unary(op, kind);
    let binary = |op| Action::Binary(op, kind);
    match opcode {
        Iadd | Ladd | Fadd | Dadd => binary(BinaryOp::Add),
        Isub | Lsub | Fsub | Dsub => binary(BinaryOp::Sub),
        Imul | Lmul | Fmul | Dmul => binary(BinaryOp::Mul),
        Idiv | Ldiv | Fdiv | Ddiv => binary(BinaryOp::Div),
        Irem | Lrem | Frem | Drem => binary(BinaryOp::Rem),
        Ishl | Lshl => binary(BinaryOp::Shl),
        Ishr | Lshr => binary(BinaryOp::Shr),
        Iushr | Lushr => binary(BinaryOp::UnsignedShr),
        Iand | Land => binary(BinaryOp::And),
        Ior | Lor => binary(BinaryOp::Or),
        Ixor | Lxor => binary(BinaryOp::Xor),
        Lcmp | Fcmpl | Dcmpl => binary(BinaryOp::Compare),
        Fcmpg | Dcmpg => binary(BinaryOp::CompareNanGreater),
        L2i | F2i | D2i => unary(UnaryOp::ToInt),
        I2l | F2l | D2l => unary(UnaryOp::ToLong),
        I2f | L2f | D2f => unary(UnaryOp::ToFloat),
        I2d | L2d | F2d => unary(UnaryOp::ToDouble),
        I2b => unary(UnaryOp::ToByte),
        I2c => unary(UnaryOp::ToChar),
        I2s => unary(UnaryOp::ToShort),
        Ineg | Lneg | Fneg | Dneg => unary(UnaryOp::Neg),
        _ => unreachable!("{} is no arithmetic", opcode.mnemonic()),
    }
}
