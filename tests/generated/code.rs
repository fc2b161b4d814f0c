//! Statements and expressions, from the grammar's templates.

use crate::dice::Dice;
use crate::grammar::templates;
use crate::source::reducible;
use crate::types::{DOUBLE, FLOAT, INT, NODE, OBJECT, STRING, Type, Variable};

/// How often a loop is taken to repeat, and how many statements one call of a method may then run.
const TRIPS: usize = 10;
const MAX_COST: usize = 1500;
/// What all the uses in a group count for, since they are small and seldom nest.
const GROUP_STATEMENTS: usize = 2;

#[derive(Clone)]
pub struct Method {
    pub name: String,
    pub parameters: Vec<Variable>,
    pub result: Type,
    pub cost: usize,
}

/// What a piece of code can refer to where it stands.
#[derive(Clone, Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    /// The numbers of the loops around it.
    pub loops: Vec<usize>,
    /// The type to return, where that is allowed.
    pub result: Option<Type>,
    /// How often it runs in one call.
    pub repeats: usize,
    /// How many more levels of expressions may follow.
    pub depth: usize,
    /// The innermost group around it.
    pub group: Option<Group>,
}

/// A few local objects that refer to each other. The statements among them seldom let one escape.
#[derive(Clone, Copy)]
pub struct Group {
    /// The number in the names of its variables.
    number: usize,
    /// The type of its array's elements.
    subject: Type,
}

/// What holds throughout one statement or expression of the grammar.
#[derive(Clone, Copy)]
struct Expansion {
    subject: Type,
    value: Type,
    number: usize,
}

#[derive(Default)]
pub struct Generator {
    pub dice: Dice,
    /// The name of the program's class.
    pub class: String,
    /// Declarations that the code so far needs in that class, and in `Node`.
    pub members: String,
    pub node_members: String,
    /// The types of each value class's fields, which are named `f0`, `f1` and so on.
    pub values: Vec<Vec<Type>>,
    /// The types that this program is mostly about.
    pub palette: Vec<Type>,
    /// Each calls only those before it.
    pub methods: Vec<Method>,
    /// The section of the grammar that its statements come from.
    pub style: &'static str,
    pub scope: Scope,
    /// Of the method that is being made.
    pub statements_left: usize,
    pub cost: usize,
    pub expansions: usize,
}

impl Generator {
    /// A line of a section of the grammar.
    pub fn section(&mut self, name: &str, subject: Type) -> String {
        let number = self.next_number();
        let value = Type::Value(self.dice.below(self.values.len()));
        let template = self.dice.pick(&templates(name, subject));
        self.expand(template, Expansion { subject, value, number })
    }

    /// For names that no other code has.
    pub fn next_number(&mut self) -> usize {
        self.expansions += 1;
        self.expansions
    }

    fn expand(&mut self, template: &str, expansion: Expansion) -> String {
        let Expansion { subject, value, number } = expansion;
        let filled = template.replace("%T", &subject.to_string()).replace("%V", &value.to_string());
        let group = self.scope.group.map_or(0, |group| group.number);
        let filled = filled.replace('#', &number.to_string()).replace("%G", &group.to_string());
        let mut parts = filled.split('$');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (hole, rest) = part.split_at(part.find(|char: char| !char.is_alphabetic()).unwrap_or(part.len()));
            let special = [("T", subject), ("V", value)].into_iter().find(|known| known.0 == hole).map(|known| known.1);
            let named = special.or_else(|| Type::all_named().find(|named| named.family() == hole));
            let array_rest = rest.strip_prefix("[]").filter(|_| named.is_some());
            text += &match (named, self.dice.pick_any(&templates(hole, subject))) {
                (Some(of), _) => self.expression(of, array_rest.is_some()),
                (None, Some(inner)) => self.expand(inner, expansion),
                (None, None) => self.built_in(hole, template, expansion),
            };
            text += array_rest.unwrap_or(rest);
        }
        text
    }

    fn built_in(&mut self, hole: &str, template: &str, expansion: Expansion) -> String {
        let subject = expansion.subject;
        match hole {
            "tiny" => self.dice.below(4).to_string(),
            "small" => (1 + self.dice.below(9)).to_string(),
            "random" => (self.dice.below(1 << 32) as i32).to_string(),
            "leaf" => self.leaf(subject, false),
            "counter" => self.dice.pick_any(&self.scope.loops).map_or("round".into(), |number| format!("i{number}")),
            "assignable" => {
                let variable =
                    self.variable(|variable| variable.of == subject && !variable.is_array && variable.is_assignable);
                variable.map_or_else(|| format!("Node0.{subject}Field"), |variable| variable.name)
            }
            "construction" => {
                let fields = self.fields(subject).into_iter().map(|field| self.expression(field, false));
                format!("new {subject}({})", fields.collect::<Vec<_>>().join(", "))
            }
            "same" => {
                let [a, b] = [(); 2].map(|()| self.expression(expansion.value, false));
                if self.has_exact_bits(expansion.value) { format!("({a} == {b})") } else { format!("{a}.equals({b})") }
            }
            "call" => self.any_call(|method| method.result == subject).unwrap_or_else(|| self.leaf(subject, false)),
            "invocation" => self.any_call(|_| true).map_or(String::new(), |call| format!("mix(bits({call}));")),
            "jump" => match (self.dice.pick_any(&self.scope.loops), self.scope.result) {
                (Some(number), _) if !self.dice.one_in(5) => {
                    format!("{} L{number};", self.dice.pick(&["break", "continue"]))
                }
                (_, Some(result)) => format!("return {};", self.expression(result, false)),
                _ => "mix(1);".to_owned(),
            },
            "capitalized" => {
                let name = subject.to_string();
                name[..1].to_uppercase() + &name[1..]
            }
            "handled" => self.handle_call(subject),
            "reflected" => self.reflective_call(subject),
            "accessed" => self.handle_access(subject),
            "introspected" => self.field_access(subject),
            "tested" => {
                let of = self.dice.pick(&self.palette);
                self.section("test", of)
            }
            "suspect" => match self.scope.group {
                Some(group) => self.section("member", group.subject),
                None => self.expression(OBJECT, false),
            },
            "grouped" => self.group(expansion),
            "block" | "body" | "closed" => self.block(hole, template, expansion),
            _ => panic!("the grammar has no `${hole}` for {subject}"),
        }
    }

    /// The code that follows the declarations of a group's variables.
    fn group(&mut self, Expansion { subject, number, .. }: Expansion) -> String {
        let outer = self.scope.clone();
        for (letter, of, is_array) in [("n", NODE, false), ("a", subject, true), ("u", OBJECT, false)] {
            self.scope.variables.push(Variable::new(format!("{letter}{number}"), of, is_array));
        }
        self.statements_left = self.statements_left.saturating_sub(GROUP_STATEMENTS);
        self.scope.group = Some(Group { number, subject });
        let text = self.section("life", subject);
        self.scope = outer;
        text
    }

    /// A loop's `body` may jump to it, and nothing may jump out of a `closed` block.
    fn block(&mut self, kind: &str, template: &str, Expansion { subject, number, .. }: Expansion) -> String {
        let outer = self.scope.clone();
        let declared = [("v", subject, false), ("a", subject, true), ("b", subject, true), ("n", NODE, false)];
        for (letter, of, is_array) in declared.into_iter().filter(|known| template.contains(&format!(" {}#", known.0)))
        {
            self.scope.variables.push(Variable::new(format!("{letter}{number}"), of, is_array));
        }
        if kind == "body" {
            self.scope.repeats *= TRIPS;
            if template.contains(" i#") || template.contains("$span") || template.contains("$repeat") {
                self.scope.loops.push(number);
                let counter = Variable::new(format!("i{number}"), INT, false);
                self.scope.variables.push(Variable { is_assignable: false, ..counter });
            }
        } else if kind == "closed" {
            (self.scope.loops, self.scope.result) = (Vec::new(), None);
        }
        let count = 1 + self.dice.below(2);
        // Otherwise the first block would take all that is left, and nothing would follow it.
        let saved = self.statements_left / 2;
        self.statements_left -= saved;
        let text = self.statements(count);
        self.statements_left += saved;
        self.scope = outer;
        text
    }

    pub fn statements(&mut self, count: usize) -> String {
        let mut statements = Vec::new();
        while statements.len() < count && self.scope.repeats * TRIPS < MAX_COST {
            let Some(statement) = self.statement() else { break };
            statements.push(reducible(&statement, ""));
        }
        statements.join(" ")
    }

    fn statement(&mut self) -> Option<String> {
        let is_spent = self.statements_left == 0;
        let (section, subject) = match self.scope.group {
            Some(group) if is_spent || !self.dice.one_in(8) => {
                self.scope.depth = self.dice.below(2);
                ("use", group.subject)
            }
            _ if is_spent => return None,
            _ => {
                self.statements_left -= 1;
                self.scope.depth = 1 + self.dice.below(2);
                let is_in_style = self.scope.loops.is_empty() && self.scope.group.is_none() && !self.dice.one_in(4);
                (if is_in_style { self.style } else { "statement" }, self.dice.pick(&self.palette))
            }
        };
        self.cost += self.scope.repeats * 3;
        Some(self.section(section, subject))
    }

    pub fn expression(&mut self, of: Type, is_array: bool) -> String {
        let (leaf, depth) = (self.leaf(of, is_array), self.scope.depth);
        if depth == 0 || self.dice.below(10) < if is_array || of == NODE { 7 } else { 3 } {
            return leaf;
        }
        self.scope.depth -= 1;
        let text = self.section(if is_array { "array" } else { "expression" }, of);
        self.scope.depth = depth;
        // Two dimensions would be read into `new int[] {1}[0]` and its like.
        reducible(&if is_array { format!("({text})") } else { text }, &leaf)
    }

    /// A variable, a field of one, an input or a constant.
    fn leaf(&mut self, of: Type, is_array: bool) -> String {
        let fits = |variable: &Variable| variable.of == of && variable.is_array == is_array;
        let found = match self.dice.below(10) {
            _ if is_array => self.variable(fits).map(|variable| variable.name),
            0 if of != NODE => Some(self.section("literal", of)),
            0..=3 => self.field_of_variable(of).or_else(|| Some(self.variable(fits)?.name)),
            _ => self.variable(fits).map(|variable| variable.name).or_else(|| self.field_of_variable(of)),
        };
        found.unwrap_or_else(|| self.input(of, is_array))
    }

    /// Depends on nothing but the round.
    pub fn input(&mut self, of: Type, is_array: bool) -> String {
        let key = self.dice.below(50);
        if is_array { format!("make{of}(19, {key})") } else { format!("{of}At({key})") }
    }

    /// The innermost are the likeliest.
    fn variable(&mut self, fits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let found: Vec<&Variable> = self.scope.variables.iter().filter(|variable| fits(variable)).collect();
        let index = (!found.is_empty()).then(|| self.dice.below(found.len()).max(self.dice.below(found.len())))?;
        Some(found[index].clone())
    }

    fn field_of_variable(&mut self, wanted: Type) -> Option<String> {
        let holder = self.variable(|variable| matches!(variable.of, Type::Value(_)) && !variable.is_array)?;
        let path = holder.name + &self.dice.pick_any(&self.paths(holder.of, wanted))?;
        Some(if wanted.is_reference() { format!("either({path}, {wanted}At(0))") } else { path })
    }

    fn paths(&self, from: Type, wanted: Type) -> Vec<String> {
        let through = |(index, field): (usize, Type)| {
            let rests = if field == wanted { vec![String::new()] } else { self.paths(field, wanted) };
            rests.into_iter().map(move |rest| format!(".f{index}{rest}"))
        };
        self.fields(from).into_iter().enumerate().flat_map(through).collect()
    }

    pub fn fields(&self, of: Type) -> Vec<Type> {
        if let Type::Value(number) = of { self.values[number].clone() } else { Vec::new() }
    }

    /// Whether `==` gives the same on every JVM: the bits of a NaN and the identity of a string may differ.
    fn has_exact_bits(&self, of: Type) -> bool {
        ![FLOAT, DOUBLE, STRING].contains(&of) && self.fields(of).into_iter().all(|field| self.has_exact_bits(field))
    }

    fn any_call(&mut self, fits: impl Fn(&Method) -> bool) -> Option<String> {
        self.affordable_method(fits).map(|method| self.call(&method))
    }

    pub fn affordable_method(&mut self, fits: impl Fn(&Method) -> bool) -> Option<Method> {
        let is_affordable = |method: &Method| self.cost + method.cost * self.scope.repeats < MAX_COST;
        let methods: Vec<Method> =
            self.methods.iter().filter(|method| fits(method) && is_affordable(method)).cloned().collect();
        self.dice.pick_any(&methods)
    }

    pub fn call(&mut self, method: &Method) -> String {
        self.cost += method.cost * self.scope.repeats;
        let depth = std::mem::take(&mut self.scope.depth);
        let arguments: Vec<String> =
            method.parameters.iter().map(|each| self.expression(each.of, each.is_array)).collect();
        self.scope.depth = depth;
        format!("{}({})", method.name, arguments.join(", "))
    }
}
