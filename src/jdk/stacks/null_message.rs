//! The message of a `NullPointerException` that the VM threw, in the words that Java developers know:
//! `Cannot read field "next" because "this.head" is null`.
//!
//! It is worked out only when somebody asks, by following each word of the operand stack back to the instruction that
//! pushed it.

use rustc_hash::FxHashMap;

use crate::classfile::{
    Bytecode, CONSTRUCTOR, ClassFile, Code, FieldType, MemberRef, MethodDescriptor, MethodInfo, Opcode, Operand,
};

/// How many steps of `a.b[c].d` are spelled out.
const MAX_DEPTH: usize = 5;
const ELEMENT_NAMES: [&str; 8] = ["int", "long", "float", "double", "object", "byte/boolean", "char", "short"];

/// `None` if the instruction at `pc` cannot have met a null, as when the program made the exception itself.
pub fn describe(class: &ClassFile<'_>, method: &MethodInfo<'_>, pc: u32) -> Option<String> {
    let mut analysis = Analysis { class, method, code: method.code.as_ref()?, states: FxHashMap::default() };
    let (action, depth) = analysis.failed_action(analysis.decode(pc)?)?;
    analysis.follow_flow();
    let is_call = |origin: Bytecode| (Opcode::Invokevirtual..=Opcode::Invokeinterface).contains(&origin.opcode);
    let is_result = analysis.origin(pc, depth).is_some_and(is_call);
    Some(match analysis.source(pc, depth, MAX_DEPTH) {
        Some(source) if is_result => format!("{action} because the return value of \"{source}\" is null"),
        Some(source) => format!("{action} because \"{source}\" is null"),
        None => action,
    })
}

/// What is known before an instruction.
#[derive(Clone, Default, PartialEq)]
struct State {
    /// For each word, the one instruction that can have pushed it.
    stack: Vec<Option<u32>>,
    /// A bit for each of the first locals that may no longer hold its parameter.
    written: u64,
}

struct Analysis<'a> {
    class: &'a ClassFile<'a>,
    method: &'a MethodInfo<'a>,
    code: &'a Code<'a>,
    states: FxHashMap<u32, State>,
}

impl<'a> Analysis<'a> {
    fn decode(&self, pc: u32) -> Option<Bytecode<'a>> {
        Bytecode::decode(self.code.bytecode, pc).ok()
    }

    fn member(&self, bytecode: Bytecode) -> Option<MemberRef<'a>> {
        let (Operand::Pool(index) | Operand::Counted { index, .. }) = bytecode.operand else { return None };
        self.class.pool.member(index).ok()
    }

    /// The call is one of the front end's markers, which pass their operand on.
    fn is_marker(&self, bytecode: Bytecode) -> bool {
        let is_marker = |member: MemberRef| member.name.starts_with("byval$") && !member.descriptor.starts_with("()");
        bytecode.opcode == Opcode::Invokestatic && self.member(bytecode).is_some_and(is_marker)
    }

    /// What could not be done, and how many words below the top of the stack the null was.
    fn failed_action(&self, bytecode: Bytecode) -> Option<(String, usize)> {
        use Opcode::*;
        let depth = self.effect(bytecode)?.0.checked_sub(1)?;
        let element = |first: Opcode| ELEMENT_NAMES[bytecode.opcode as usize - first as usize];
        let member = self.member(bytecode);
        let action = match bytecode.opcode {
            opcode if (Iaload..=Saload).contains(&opcode) => format!("load from {} array", element(Iaload)),
            opcode if (Iastore..=Sastore).contains(&opcode) => format!("store to {} array", element(Iastore)),
            Arraylength => "read the array length".to_owned(),
            Athrow => "throw exception".to_owned(),
            Monitorenter => "enter synchronized block".to_owned(),
            Monitorexit => "exit synchronized block".to_owned(),
            Getfield => format!("read field \"{}\"", member?.name),
            Putfield => format!("assign field \"{}\"", member?.name),
            Invokevirtual | Invokespecial | Invokeinterface if member?.name != CONSTRUCTOR => {
                format!("invoke \"{}\"", method_name(member?)?)
            }
            Invokestatic if self.is_marker(bytecode) => {
                format!("unbox to \"{}\"", type_name(MethodDescriptor::parse(member?.descriptor).ok()?.result?))
            }
            _ => return None,
        };
        Some((format!("Cannot {action}"), depth))
    }

    /// The words that an instruction pops and pushes.
    fn effect(&self, bytecode: Bytecode) -> Option<(usize, usize)> {
        use Opcode::*;
        let field = || Some(FieldType::parse(self.member(bytecode)?.descriptor).ok()?.words());
        let call = |descriptor, receiver: usize| {
            let descriptor = MethodDescriptor::parse(descriptor).ok()?;
            Some((receiver + descriptor.parameter_words(), descriptor.result.map_or(0, FieldType::words)))
        };
        Some(match (bytecode.opcode, bytecode.operand) {
            (AconstNull | Ldc | LdcW | New | Jsr | JsrW, _) => (0, 1),
            (Ldc2W, _) => (0, 2),
            (Pop | Athrow, _) => (1, 0),
            (Pop2, _) => (2, 0),
            (Newarray | Anewarray | Arraylength | Instanceof, _) => (1, 1),
            (Aaload | Baload, _) => (2, 1),
            (Aastore | Bastore, _) => (3, 0),
            (Getstatic, _) => (0, field()?),
            (Putstatic, _) => (field()?, 0),
            (Getfield, _) => (1, field()?),
            (Putfield, _) => (1 + field()?, 0),
            (Invokestatic, _) => call(self.member(bytecode)?.descriptor, 0)?,
            (Invokevirtual | Invokespecial | Invokeinterface, _) => call(self.member(bytecode)?.descriptor, 1)?,
            (Invokedynamic, Operand::Pool(index)) => call(self.class.pool.dynamic(index).ok()?.descriptor, 0)?,
            (Multianewarray, Operand::Counted { count, .. }) => (count.into(), 1),
            (Checkcast, _) => (0, 0),
            (opcode, _) => {
                let words = |kind: &u8| if matches!(kind, b'J' | b'D') { 2 } else { 1 };
                let (popped, pushed) = opcode.effect();
                (popped.iter().map(words).sum(), pushed.iter().map(words).sum())
            }
        })
    }

    fn step(&self, bytecode: Bytecode, mut state: State) -> Option<State> {
        use Opcode::*;
        let below = |words: usize| state.stack.len().checked_sub(words);
        match bytecode.opcode {
            opcode if (Dup..=Dup2X2).contains(&opcode) => {
                let form = opcode as usize - Dup as usize;
                let (copied, skipped) = (form / 3 + 1, form % 3);
                let (copy, at) = (state.stack[below(copied)?..].to_vec(), below(copied + skipped)?);
                state.stack.splice(at..at, copy);
            }
            Swap => below(2).map(|at| state.stack.swap(at, at + 1))?,
            _ if self.is_marker(bytecode) => {}
            opcode => {
                let (popped, pushed) = self.effect(bytecode)?;
                state.stack.truncate(below(popped)?);
                state.stack.resize(state.stack.len() + pushed, Some(bytecode.pc));
                if let (true, Operand::Local(local)) = ((Istore..=Astore3).contains(&opcode), bytecode.operand) {
                    state.written |= 1u64.checked_shl(local.into()).unwrap_or(0);
                }
            }
        }
        Some(state)
    }

    fn follow_flow(&mut self) {
        use Opcode::*;
        let caught = State { stack: vec![None], written: 0 };
        let mut arrivals: Vec<_> = self.code.handlers.iter().map(|row| (row.target.into(), caught.clone())).collect();
        arrivals.push((0, State::default()));
        while let Some((pc, mut state)) = arrivals.pop() {
            if let Some(known) = self.states.get(&pc) {
                state.stack = known.stack.iter().zip(state.stack).map(|(&a, b)| a.filter(|_| a == b)).collect();
                state.written |= known.written;
                if state == *known {
                    continue;
                }
            }
            self.states.insert(pc, state.clone());
            let Some(bytecode) = self.decode(pc) else { continue };
            let Some(after) = self.step(bytecode, state) else { continue };
            let mut targets = match bytecode.operand {
                Operand::Target(target) => vec![target],
                Operand::Switch(switch) => switch.cases().map(|case| case.1).chain([switch.default]).collect(),
                _ => Vec::new(),
            };
            if !(Goto..=Return).contains(&bytecode.opcode) && !matches!(bytecode.opcode, Athrow | GotoW | JsrW) {
                targets.push(bytecode.next);
            }
            arrivals.extend(targets.into_iter().map(|target| (target, after.clone())));
        }
    }

    fn origin(&self, pc: u32, depth: usize) -> Option<Bytecode<'a>> {
        self.decode((*self.states.get(&pc)?.stack.iter().rev().nth(depth)?)?)
    }

    /// The expression that yielded a word of the stack at `pc`.
    fn source(&self, pc: u32, depth: usize, steps: usize) -> Option<String> {
        use Opcode::*;
        let (origin, steps) = (self.origin(pc, depth)?, steps.checked_sub(1)?);
        let operand = |depth, steps| self.source(origin.pc, depth, steps);
        match (origin.opcode, origin.operand, origin.opcode.effect().1) {
            (AconstNull, ..) => Some("null".to_owned()),
            (_, Operand::Number(number), Some(b'I')) => Some(number.to_string()),
            (_, Operand::Local(local), Some(b'I' | b'A')) => Some(self.local_name(local, origin.pc, pc)),
            (Iaload | Aaload, ..) => {
                let [array, index] =
                    [operand(1, steps), operand(0, steps + 1)].map(|part| part.unwrap_or("...".into()));
                Some(format!("{array}[{index}]"))
            }
            (Getstatic, ..) => self.member(origin).map(|field| format!("{}.{}", class_name(field.class), field.name)),
            (Getfield, ..) => {
                Some(operand(0, steps).map_or(String::new(), |path| path + ".") + self.member(origin)?.name)
            }
            (Invokevirtual | Invokespecial | Invokestatic | Invokeinterface, ..) => method_name(self.member(origin)?),
            _ => None,
        }
    }

    fn local_name(&self, local: u16, loaded_at: u32, used_at: u32) -> String {
        let variables = self.code.local_variables(&self.class.pool);
        let in_scope = variables.iter().find(|variable| {
            let start = u32::from(variable.start);
            variable.index == local && (start..=start + u32::from(variable.length)).contains(&loaded_at)
        });
        if let Some(variable) = in_scope {
            return variable.name.to_owned();
        }
        let is_unchanged = self.states[&used_at].written.checked_shr(local.into()).is_some_and(|bits| bits & 1 == 0);
        let parameters = MethodDescriptor::parse(self.method.descriptor).map(|descriptor| descriptor.parameters);
        let mut next_local = usize::from(!self.method.is_static());
        let parameter = parameters.unwrap_or_default().iter().position(|parameter| {
            next_local += parameter.words();
            usize::from(local) < next_local
        });
        match parameter {
            _ if is_unchanged && local == 0 && !self.method.is_static() => "this".to_owned(),
            Some(index) if is_unchanged => format!("<parameter{}>", index + 1),
            _ => format!("<local{local}>"),
        }
    }
}

fn method_name(method: MemberRef) -> Option<String> {
    let parameters: Vec<String> =
        MethodDescriptor::parse(method.descriptor).ok()?.parameters.into_iter().map(type_name).collect();
    Some(format!("{}.{}({})", class_name(method.class), method.name, parameters.join(", ")))
}

fn class_name(name: &str) -> String {
    match name {
        "java/lang/Object" | "java/lang/String" => name["java/lang/".len()..].to_owned(),
        _ => name.replace('/', "."),
    }
}

fn type_name(field_type: FieldType) -> String {
    match (field_type, field_type.component()) {
        (_, Some(component)) => type_name(component) + "[]",
        (FieldType::Object(name), _) => class_name(name),
        _ => crate::layout::Scalar::from(field_type).name().to_owned(),
    }
}
