//! A whole program from a seed: its value classes, its mutable classes, its statics and its methods.

use crate::code::{Generator, Method, Scope};
use crate::dice::Dice;
use crate::source::{Source, on_demand, reducible};
use crate::types::{
    BOOLEAN, BYTE, CHAR, DOUBLE, INT, LONG, NODE, NUMBERS, OBJECT, SHAPE, SHORT, STRING, Type, Variable,
};

/// Shared among the methods. Compiling takes most of a run's time, so many small programs beat a few large ones.
const STATEMENTS: usize = 12;

const IMPORTS: &str = "import generated.Support.*; import java.lang.invoke.*; import java.lang.reflect.*; \
    import static generated.Support.*; import static generated.Tables.*; \
    import static java.lang.invoke.MethodHandles.*; import static java.lang.invoke.MethodType.methodType;";

/// The sections of the grammar that a program can be mostly made of. They take turns, so a few seeds have them all.
const STYLES: [&str; 8] = ["statement", "sweep", "group", "escape", "indirect", "group", "statement", "sweep"];

/// Values that fit in one lane of a vector.
const SMALL_VALUES: [&[Type]; 6] =
    [&[BYTE, BYTE], &[SHORT, CHAR], &[BYTE, SHORT], &[BYTE, CHAR, BOOLEAN], &[BOOLEAN, BYTE], &[SHORT, SHORT]];

pub fn generate(seed: u64) -> Source {
    let name = format!("Seed{seed}");
    let dice = Dice(seed.wrapping_mul(0x2545_f491_4f6c_dd1d));
    let style = STYLES[seed as usize % STYLES.len()];
    let body = Generator { dice, style, class: name.clone(), ..Generator::default() }.class_body();
    Source { text: format!("{IMPORTS} public class {name} implements Runnable {{ \n{body} }}"), name }
}

fn list(count: usize, separator: &str, item: impl FnMut(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

impl Generator {
    fn class_body(&mut self) -> String {
        self.palette =
            vec![INT, self.dice.pick(&NUMBERS), self.dice.pick(&[BOOLEAN, NODE, SHAPE, OBJECT, LONG, DOUBLE])];
        let mut text = list(1 + self.dice.below(3), "", |_| self.value_class());
        let types: Vec<Type> = Type::all_named().chain((0..self.values.len()).map(Type::Value)).collect();
        for of in &types {
            text += &on_demand(&format!("{of}Static"), &format!("static {of} {of}Static = {of}At(1);"));
        }
        for &of in types.iter().filter(|&&of| of == NODE || matches!(of, Type::Value(_))) {
            text.extend(array_helpers(of).map(|(name, helper)| on_demand(&name, &helper)));
        }

        let (statics, renewal, digest) = self.statics();
        let count = 1 + self.dice.below(3);
        text += &(statics + &list(count, "", |number| self.method(number, STATEMENTS / count)));
        let calls = self.methods.clone().into_iter().map(|method| {
            let call = self.call(&method);
            reducible(&format!("try {{ mix(bits({call})); }} catch (Throwable e) {{ caught(e); }}"), "")
        });
        let calls: String = calls.collect();
        text += &self.node_classes(&types);
        text += &self.members;
        text + &format!(
            "static void renew() {{ {renewal} }} static void digest() {{ {digest} }} \
             public void run() {{ if (round % 8 == 0) renew(); {calls} if (round % 8 == 7) digest(); }}"
        )
    }

    /// Half of all value classes have like fields, which invite vectors. Some are too wide for the argument registers.
    fn field_types(&mut self) -> Vec<Type> {
        let nested = (0..self.values.len()).map(Type::Value).filter(|&value| self.fields(value).len() <= 4);
        let choices: Vec<Type> = NUMBERS
            .into_iter()
            .chain([BOOLEAN, NODE, NODE, STRING])
            .chain(nested.flat_map(|value| [value; 3]))
            .collect();
        let count = self.dice.pick(&[0, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 5, 6, 8, 10]);
        match self.dice.below(if self.style == "sweep" { 6 } else { 12 }) {
            0 => self.dice.pick(&SMALL_VALUES).to_vec(),
            1 => vec![BYTE; 4],
            2..=4 | 6 => vec![self.dice.pick(&[&NUMBERS[..], &NUMBERS[3..], &NUMBERS[5..], &[DOUBLE]].concat()); count],
            _ => (0..count).map(|_| self.dice.pick(&choices)).collect(),
        }
    }

    fn value_class(&mut self) -> String {
        let (name, fields) = (Type::Value(self.values.len()), self.field_types());
        self.values.push(fields.clone());
        self.palette.extend([name; 2]);
        let count = fields.len();
        let parameters = list(count, ", ", |at| format!("{} f{at}", fields[at]));
        let mark = if self.dice.one_in(12) { "@byval.ByValue(atomic = true)" } else { "_ByValue" };
        let head = if self.dice.one_in(2) {
            format!("{mark} record {name}({parameters}) implements Shape {{")
        } else {
            let declarations = list(count, " ", |at| format!("{} f{at};", fields[at]));
            let assignments = list(count, " ", |at| format!("this.f{at} = f{at};"));
            format!(
                "{mark} static class {name} implements Shape {{ {declarations} {name}({parameters}) {{ {assignments} }}"
            )
        };
        let digest = list(count, "", |at| match fields[at] {
            NODE => format!(" + (f{at} == null ? 0 : f{at}.id)"),
            Type::Value(_) => format!(" + f{at}.digest() * {}", 2 * at + 3),
            _ => format!(" + bits(f{at}) * {}", 2 * at + 3),
        });
        let [zip, blend] = [false, true].map(|crosses| self.lanes(&fields, crosses));
        let class = format!(
            "{head} public long digest() {{ return 1{digest}; }} public int apply(int x) {{ return x ^ (int) digest(); }} \
             {name} zip({name} o) {{ return new {name}({zip}); }} {name} blend({name} o) {{ return new {name}({blend}); }} }}"
        );
        let inputs = list(count, ", ", |at| format!("{}At(k + {at})", fields[at]));
        let input = format!("static {name} {name}At(int k) {{ return new {name}({inputs}); }}");
        on_demand(&name.to_string(), &class) + &on_demand(&format!("{name}At"), &input)
    }

    /// A result's fields. Like fields mostly get the same operation, on operands that may cross over from other fields.
    fn lanes(&mut self, fields: &[Type], crosses: bool) -> String {
        let (mut operation, turn) = (String::new(), self.dice.below(3));
        list(fields.len(), ", ", |at| {
            if at == 0 || fields[at] != fields[at - 1] || crosses && self.dice.one_in(3) {
                operation = self.section("lane", fields[at]);
            }
            let alike: Vec<usize> = (0..fields.len()).filter(|&other| fields[other] == fields[at]).collect();
            let [near, far] = [turn, 1].map(|by| if crosses { alike[(at + by) % alike.len()] } else { at });
            let operands = [("@x", "", at), ("@y", "o.", near), ("@z", "", far), ("@w", "o.", far)];
            let fill = |text: String, (hole, owner, field)| text.replace(hole, &format!("{owner}f{field}"));
            reducible(&operands.into_iter().fold(operation.clone(), fill), &format!("f{at}"))
        })
    }

    fn node_classes(&mut self, types: &[Type]) -> String {
        let mut text = "static class Node implements Shape, Cloneable { int id; Node NodeField;\n".to_owned();
        for &of in types.iter().filter(|&&of| of != NODE) {
            let modifier = if self.dice.one_in(10) { "volatile " } else { "" };
            text += &on_demand(&format!("{of}Field"), &format!("{modifier}{of} {of}Field;"));
        }
        let seen = self.palette.iter().step_by(2).filter(|of| !of.is_reference());
        let digest: String = seen.map(|of| reducible(&format!(" + 3 * bits({of}Field)"), "")).collect();
        text += &format!(
            "Node(int id) {{ this.id = id; }} public long digest() {{ return id{digest}; }} \
             public int apply(int x) {{ return id += x; }} public int hashCode() {{ return id; }}\n"
        );
        text += &on_demand("link", "Node link(Node next) { NodeField = next; return this; }");
        text += &on_demand("bump", "synchronized int bump(int by) { return id += 100 / (by | id & 15); }");
        text += &on_demand(
            ".copy(",
            "Node copy() { try { return (Node) clone(); } catch (CloneNotSupportedException e) { return null; } }",
        );
        text += &self.node_members;
        let leaf = "static class Leaf extends Node { Leaf(int id) { super(~id); } public int apply(int x) { return x - id; } }";
        let input = "static Node NodeAt(int k) { return round > 100 && k % 3 == 0 ? new Leaf(k) : new Node(k); }";
        text + "}\n" + &on_demand("Leaf", leaf) + &on_demand("NodeAt", input)
    }

    /// Their declarations, the statements that give them new contents, and those that mix them into the hash.
    fn statics(&mut self) -> (String, String, String) {
        let mut variables = vec![Variable::new("Node0".to_owned(), NODE, false)];
        for (number, &of) in self.palette.iter().enumerate() {
            variables.push(Variable::new(format!("static{number}"), of, number % 2 == 0 || self.dice.one_in(2)));
        }
        let (mut declarations, mut renewal, mut digest) = <(String, String, String)>::default();
        for (key, variable) in variables.iter_mut().enumerate() {
            let Variable { name, of, is_array, .. } = variable.clone();
            let modifier = if key == 0 { "" } else { self.dice.pick(&["", "", "", "final ", "final ", "volatile "]) };
            variable.is_assignable = modifier != "final ";
            let length = 16 + self.dice.below(40);
            let content = if is_array { format!("make{of}({length}, {key})") } else { format!("{of}At({key})") };
            declarations += &on_demand(&name, &format!("static {modifier}{} = {content};", variable.declaration()));
            if variable.is_assignable {
                renewal += &reducible(&format!("{name} = {content};"), "");
            }
            digest +=
                &reducible(&if is_array { format!("mix{of}({name});") } else { format!("mix(bits({name}));") }, "");
        }
        self.scope = Scope { variables, repeats: 1, ..Scope::default() };
        (declarations, renewal, digest)
    }

    fn method(&mut self, number: usize, statements: usize) -> String {
        let outer = self.scope.clone();
        let count = self.dice.pick(&[1, 2, 3, 4, 5, 7, 12]);
        let parameter = |at| Variable::new(format!("p{at}x"), self.any_type(), self.dice.one_in(4));
        let parameters: Vec<Variable> = (0..count).map(parameter).collect();
        let (name, result) = (format!("method{number}"), self.any_type());
        self.scope.variables.extend(parameters.clone());
        (self.scope.result, self.statements_left, self.cost) = (Some(result), statements, 1);
        let body = self.statements(statements);
        let scalars = parameters.iter().filter(|each| !each.is_array && self.dice.one_in(2));
        let observed: String = scalars.map(|each| reducible(&format!("mix(bits({}));", each.name), "")).collect();
        let returned = self.expression(result, false);
        let declared = list(parameters.len(), ", ", |at| parameters[at].declaration());
        self.methods.push(Method { name: name.clone(), parameters, result, cost: self.cost });
        self.scope = outer;
        let head = format!("static {result} {name}({declared}) throws Throwable");
        on_demand(&name, &format!("{head} {{ {body} {observed} return {returned}; }}"))
    }

    fn any_type(&mut self) -> Type {
        self.dice.pick(&self.palette)
    }
}

/// The class with the array helpers of the types that all programs share.
pub fn tables() -> String {
    let helpers = Type::all_named().filter(|&of| of != NODE).flat_map(array_helpers).map(|helper| helper.1);
    format!(
        "package generated; import static generated.Support.*; public class Tables {{ {} }}",
        String::from_iter(helpers)
    )
}

/// Methods that fill an array with inputs, and that mix one into the hash; each with its name.
fn array_helpers(of: Type) -> [(String, String); 2] {
    let fill = format!("{of}[] a = new {of}[n]; for (int i = 0; i < n; i++) a[i] = {of}At(k + i); return a;");
    let mix = format!("if (a != null) for ({of} e : a) mix(bits(e));");
    [
        (format!("make{of}"), format!("public static {of}[] make{of}(int n, int k) {{ {fill} }}")),
        (format!("mix{of}"), format!("public static void mix{of}({of}[] a) {{ {mix} }}")),
    ]
}
