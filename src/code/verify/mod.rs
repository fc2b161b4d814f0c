//! The bytecode verifier (JVMS 4.10), extended to values.
//!
//! A method is first verified as any JVM would: against its stack maps, or by inference if it is too old to have them.
//! Stack maps do not tell a value from its box, so in a class that knows values a second flow follows what is flat.
//! That is the very flow that translation takes, and it loads no class.

mod stack_map;

use super::error::{Result, ensure, reject};
use super::flow::{Action, Budget, Coverage, Flow, Frame, Rules, Subtyping, THROWABLE, Type};
use super::{Hierarchy, VerifyError};
use crate::classfile::{ClassFile, Code, FlatMarks, MethodInfo};
use stack_map::StackMap;

/// The first class version with stack maps, and the only one that may fall back on inference.
const STACK_MAPS: u16 = 50;

/// Verifies every method of a class that has passed [`ClassFile::check_format`].
pub fn verify<'a>(class: &ClassFile<'a>, classes: &mut dyn Hierarchy<'a>) -> std::result::Result<(), VerifyError> {
    let mut each_method = |check: Check<'a>| {
        for method in class.methods.iter().filter(|method| method.code.is_some()) {
            let mut pc = 0;
            check(class, method, classes, &mut pc).map_err(|error| error.located(class, method, pc))?;
        }
        Ok(())
    };
    match each_method(if class.major < STACK_MAPS { infer_types } else { check_types }) {
        Err(VerifyError::Rejected(_) | VerifyError::Malformed(_)) if class.major == STACK_MAPS => {
            each_method(infer_types)?
        }
        verdict => verdict?,
    }
    if class.knows_values { each_method(follow_values).map_err(VerifyError::with_rewriting_advice) } else { Ok(()) }
}

/// Checks one method, and leaves the offset at which it stopped.
type Check<'a> = fn(&ClassFile<'a>, &MethodInfo<'a>, &mut dyn Hierarchy<'a>, &mut u32) -> Result<()>;

fn infer_types<'a>(
    class: &ClassFile<'a>,
    method: &MethodInfo<'a>,
    classes: &mut dyn Hierarchy<'a>,
    pc: &mut u32,
) -> Result<()> {
    let (mut rules, initial) = Rules::new(class, method, FlatMarks::default(), Subtyping::Checked(classes))?;
    check_structure(&mut rules, pc)?;
    solve(Flow::new(rules, initial)?, pc)
}

fn follow_values<'a>(
    class: &ClassFile<'a>,
    method: &MethodInfo<'a>,
    _: &mut dyn Hierarchy<'a>,
    pc: &mut u32,
) -> Result<()> {
    let marks = method.flat.with_receiver(class.value.is_some());
    let (rules, initial) = Rules::new(class, method, marks, Subtyping::Names)?;
    solve(Flow::new(rules, initial)?, pc)
}

fn solve(mut flow: Flow, pc: &mut u32) -> Result<()> {
    flow.solve().inspect_err(|_| *pc = flow.pc)
}

/// Checks that jumps and handlers refer to whole instructions, and says at which offsets those begin.
fn check_structure(rules: &mut Rules, pc: &mut u32) -> Result<Vec<bool>> {
    let code: &Code = rules.code;
    let mut starts = vec![false; code.bytecode.len()];
    let mut jumps = Vec::new();
    for bytecode in code.instructions() {
        let bytecode = bytecode?;
        starts[bytecode.pc as usize] = true;
        jumps.extend(bytecode.targets().map(|target| (bytecode.pc, target)));
        *pc = bytecode.next;
    }
    let is_start = |offset: u32| starts.get(offset as usize) == Some(&true);
    for (from, target) in jumps {
        *pc = from;
        ensure!(is_start(target), "Illegal target of jump or branch");
    }
    for handler in &code.handlers {
        *pc = handler.target.into();
        let ends_whole = is_start(handler.end.into()) || usize::from(handler.end) == starts.len();
        ensure!(
            is_start(handler.start.into()) && ends_whole && is_start(*pc),
            "Illegal exception table range or handler"
        );
        let caught = rules.caught(handler)?;
        ensure!(
            rules.subtyping.is_assignable(caught, THROWABLE)?,
            "Catch type {caught} is not a subclass of Throwable"
        );
        ensure!(code.max_stack > 0, "Operand stack overflow");
    }
    *pc = 0;
    Ok(starts)
}

fn check_variable_ranges(rules: &Rules, starts: &[bool]) -> Result<()> {
    for variable in rules.code.local_variables(&rules.class.pool) {
        let ends = [variable.start.into(), usize::from(variable.start) + usize::from(variable.length)];
        ensure!(
            ends.iter().all(|&end| starts.get(end) != Some(&false)),
            "The range of variable {} splits an instruction",
            variable.name
        );
    }
    Ok(())
}

fn check_types<'a>(
    class: &ClassFile<'a>,
    method: &MethodInfo<'a>,
    classes: &mut dyn Hierarchy<'a>,
    pc: &mut u32,
) -> Result<()> {
    let (mut rules, frame) = Rules::new(class, method, FlatMarks::default(), Subtyping::Checked(classes))?;
    let starts = check_structure(&mut rules, pc)?;
    check_variable_ranges(&rules, &starts).map_err(VerifyError::in_table)?;
    let mut budget = Budget::default();
    let map = StackMap::read(&rules, &frame, &starts, &mut budget)?;
    let coverage = Coverage::new(&rules.code.handlers);
    TypeChecker { rules, frame, map: &map, coverage, budget }.run(pc)
}

/// One pass in the order of the code, in which every jump must agree with the frame that its target declares.
struct TypeChecker<'a, 'h, 'm> {
    rules: Rules<'a, 'h>,
    frame: Frame<'a>,
    map: &'m StackMap<'a>,
    coverage: Coverage<'h>,
    budget: Budget,
}

impl<'a> TypeChecker<'a, '_, '_> {
    fn run(mut self, pc: &mut u32) -> Result<()> {
        let mut is_reached = true;
        for bytecode in self.rules.code.instructions() {
            let bytecode = bytecode?;
            *pc = bytecode.pc;
            if let Some(declared) = self.map.at(*pc) {
                if is_reached {
                    self.check_edge(*pc, None, self.frame.awaits_super)?;
                }
                self.frame.assign(declared);
                self.coverage.locals_changed();
            } else {
                ensure!(is_reached, "Expecting a stack map frame");
            }
            let awaited_super = self.frame.awaits_super;
            self.check_handlers(*pc, awaited_super)?;
            let action = self.rules.step(&mut self.frame, &bytecode, None)?;
            ensure!(!matches!(action, Action::EnterSubroutine(_)), "Subroutines are not allowed with stack maps");
            self.rules.check_depth(&self.frame)?;
            if action.changes_locals() {
                self.coverage.locals_changed();
            }
            // A constructor that throws leaves its object neither blank nor initialized, so handlers must allow both.
            if action.constructs() {
                self.check_handlers(*pc, awaited_super)?;
            }
            for target in bytecode.targets() {
                self.check_edge(target, None, self.frame.awaits_super)?;
            }
            is_reached = action.continues();
        }
        ensure!(!is_reached, "Control flow falls off the end of the code");
        Ok(())
    }

    fn check_handlers(&mut self, pc: u32, awaits_super: bool) -> Result<()> {
        self.budget.work(self.rules.code.handlers.len() / 8)?;
        let mut row = 0;
        while let Some(handler) = self.coverage.next_uninformed(pc, &mut row) {
            self.check_edge(handler.target.into(), Some(self.rules.caught(handler)?), awaits_super)?;
        }
        Ok(())
    }

    fn check_edge(&mut self, target: u32, exception: Option<Type<'a>>, awaits_super: bool) -> Result<()> {
        let Some(declared) = self.map.at(target) else { reject!("Expecting a stack map frame at target {target}") };
        let stack = if exception.is_some() { exception.as_slice() } else { &self.frame.stack };
        self.budget.work(declared.size())?;
        ensure!(stack.len() == declared.stack.len(), "The stack map frame at {target} has a stack of another height");
        ensure!(
            declared.awaits_super || !awaits_super,
            "The stack map frame at {target} forgets that this is uninitialized"
        );
        let locals =
            declared.locals.iter().enumerate().map(|(index, &expected)| (self.frame.local(index), expected, true));
        let operands = stack
            .iter()
            .zip(&declared.stack)
            .map(|(&found, &expected)| (found, expected, found.words() == expected.words()));
        for (found, expected, has_room) in locals.chain(operands) {
            let fits = has_room && self.rules.subtyping.is_assignable(found, expected)?;
            ensure!(fits, "The stack map frame at {target} expects {expected}, found {found}");
        }
        Ok(())
    }
}
