//! Calls and accesses through method handles, `VarHandle`s and reflection. They are built here and not in the grammar
//! because their parts must agree on a signature.

use crate::code::{Generator, Scope};
use crate::source::{Source, on_demand, reducible};
use crate::types::{BOOLEAN, DOUBLE, FLOAT, INT, LONG, NODE, NUMBERS, SHAPE, Type, Variable};

/// What making or finding a handle adds to the cost of a method.
const LOOKUP_COST: usize = 50;

#[derive(Clone)]
struct Signature {
    /// Only their types matter.
    parameters: Vec<Variable>,
    result: Type,
}

impl Signature {
    fn new(parameters: &[Type], result: Type) -> Signature {
        Signature { parameters: parameters.iter().map(|&of| parameter(of)).collect(), result }
    }

    /// Each class literal follows a comma.
    fn parameter_classes(&self) -> String {
        self.parameters.iter().map(|each| format!(", {}.class", each.type_name())).collect()
    }

    fn method_type(&self) -> String {
        format!("methodType({}.class{})", self.result, self.parameter_classes())
    }
}

enum Member {
    Static { name: String },
    Instance { receiver: Type, name: String },
    Constructor,
}

/// What a call ends in. The signature leaves out the receiver.
struct Target {
    member: Member,
    signature: Signature,
}

/// An expression that makes a method handle. It uses no local variable, so it can also initialize a static.
struct Handle {
    code: String,
    signature: Signature,
}

/// A field of a `Node`, a static or an element of an array.
struct Location {
    /// Declares the variables that the other parts use.
    opening: String,
    /// What a handle takes to reach it.
    coordinates: String,
    /// Its name in plain Java.
    direct: String,
    var_handle: String,
    getter: String,
    setter: String,
}

/// Whether a program makes a handle, or reflects on a member.
pub fn is_used_in(program: &Source) -> bool {
    let java = program.java();
    ["lookup()", "arrayElement", ".getDeclared"].iter().any(|maker| java.contains(maker))
}

fn parameter(of: Type) -> Variable {
    Variable::new(String::new(), of, false)
}

/// On HotSpot a value that was never stored is null to all but plain code, which reads it as the default.
fn fill_default(of: Type, place: &str) -> String {
    if matches!(of, Type::Value(_)) { format!("{place} = {place};") } else { String::new() }
}

impl Generator {
    /// An expression that calls something through a method handle.
    pub fn handle_call(&mut self, result: Type) -> String {
        let target = self.target(result);
        let mut handle = self.find(target);
        for _ in 0..self.dice.pick(&[0, 0, 0, 1, 1, 2]) {
            handle = self.adapt(handle);
        }
        let held = self.hold("MethodHandle", &handle.code);
        let arguments = self.arguments(&handle.signature.parameters);
        match self.dice.below(20) {
            0 => format!("(({result}) {held}.invokeWithArguments(new Object[] {{{arguments}}}))"),
            1..=3 => format!("(({result}) (Object) {held}.invoke({arguments}))"),
            _ => format!("(({result}) {held}.invokeExact({arguments}))"),
        }
    }

    /// An expression that calls something through a `Method` or a `Constructor`.
    pub fn reflective_call(&mut self, result: Type) -> String {
        let Target { member, signature } = self.target(result);
        let classes = signature.parameter_classes();
        let arguments = format!("new Object[] {{{}}}", self.arguments(&signature.parameters));
        let (owner, name, receiver) = match member {
            Member::Static { name } => (self.class.clone(), name, "null".to_owned()),
            Member::Instance { receiver, name } => (receiver.to_string(), name, self.expression(receiver, false)),
            Member::Constructor => {
                let code = format!("{result}.class.getDeclaredConstructor({})", classes.trim_start_matches(", "));
                return format!("(({result}) {}.newInstance({arguments}))", self.hold("Constructor<?>", &code));
            }
        };
        let method = self.hold("Method", &format!("{owner}.class.getDeclaredMethod(\"{name}\"{classes})"));
        format!("(({result}) {method}.invoke({receiver}, {arguments}))")
    }

    /// A statement from the grammar's `access` section, on some location.
    pub fn handle_access(&mut self, of: Type) -> String {
        let Location { opening, coordinates, direct, var_handle, getter, setter } = self.location(of);
        let mut text = self.section("access", of);
        let swapper = format!("{var_handle}.toMethodHandle(VarHandle.AccessMode.GET_AND_SET)");
        let handles = [
            ("@var", "VarHandle", var_handle),
            ("@getter", "MethodHandle", getter),
            ("@setter", "MethodHandle", setter),
            ("@swapper", "MethodHandle", swapper),
        ];
        for (hole, class, code) in handles {
            if text.contains(hole) {
                text = text.replace(hole, &self.hold(class, &code));
            }
        }
        if coordinates.is_empty() {
            text = text.replace("@at, ", "");
        }
        let text = text.replace("@at", &coordinates).replace("@direct", &direct);
        format!("{{ {opening} {} {text} mix(bits({direct})); }}", fill_default(of, &direct))
    }

    /// A statement from the grammar's `field` section, on a field of a `Node` or a static.
    pub fn field_access(&mut self, of: Type) -> String {
        let (class, name, owner) = if self.dice.one_in(3) {
            (self.class.clone(), format!("{of}Static"), "null".to_owned())
        } else {
            (NODE.to_string(), format!("{of}Field"), self.expression(NODE, false))
        };
        let variable = format!("owner{}", self.next_number());
        let direct = format!("{variable}.{name}");
        let field = self.hold("Field", &format!("{class}.class.getDeclaredField(\"{name}\")"));
        let text = self.section("field", of).replace("@field", &field).replace("@owner", &variable);
        format!("{{ {class} {variable} = {owner}; {} {text} mix(bits({direct})); }}", fill_default(of, &direct))
    }

    fn location(&mut self, of: Type) -> Location {
        let number = self.next_number();
        let (owner, index) = (format!("owner{number}"), format!("index{number}"));
        match self.dice.below(3) {
            0 => {
                let field = format!("Node.class, \"{of}Field\", {of}.class");
                Location {
                    opening: format!("Node {owner} = {};", self.expression(NODE, false)),
                    direct: format!("{owner}.{of}Field"),
                    coordinates: owner,
                    var_handle: format!("lookup().findVarHandle({field})"),
                    getter: format!("lookup().findGetter({field})"),
                    setter: format!("lookup().findSetter({field})"),
                }
            }
            1 => {
                let field = format!("{}.class, \"{of}Static\", {of}.class", self.class);
                Location {
                    opening: String::new(),
                    direct: format!("{of}Static"),
                    coordinates: String::new(),
                    var_handle: format!("lookup().findStaticVarHandle({field})"),
                    getter: format!("lookup().findStaticGetter({field})"),
                    setter: format!("lookup().findStaticSetter({field})"),
                }
            }
            _ => Location {
                opening: format!(
                    "{of}[] {owner} = {}; int {index} = {};",
                    self.expression(of, true),
                    self.section("index", INT)
                ),
                direct: format!("{owner}[{index}]"),
                coordinates: format!("{owner}, {index}"),
                var_handle: format!("arrayElementVarHandle({of}[].class)"),
                getter: format!("arrayElementGetter({of}[].class)"),
                setter: format!("arrayElementSetter({of}[].class)"),
            },
        }
    }

    /// An expression for what `code` makes: a constant, a variable that is reused, or one that is new at times or always.
    /// The JIT sees through a constant, and the library gives a handle code of its own once it has been used enough.
    fn hold(&mut self, class: &str, code: &str) -> String {
        // Compiling a use of a handle takes as long as another statement would.
        self.statements_left = self.statements_left.saturating_sub(1);
        let name = format!("held{}x", self.next_number());
        let initializer =
            format!("static {{ try {{ {name} = {code}; }} catch (Exception e) {{ throw new AssertionError(e); }} }}");
        // Code that makes handles is slow to compile, so it seldom runs often enough for that.
        let (declaration, held) = match self.dice.below(20) {
            0 if self.scope.repeats == 1 => {
                self.cost += LOOKUP_COST;
                return code.to_owned();
            }
            0..=3 => (
                format!("static {class} {name};"),
                format!("({name} == null || round % 50 == 0 ? {name} = {code} : {name})"),
            ),
            4..=10 => (format!("static {class} {name}; {initializer}"), name.clone()),
            _ => (format!("static final {class} {name}; {initializer}"), name.clone()),
        };
        self.members += &on_demand(&name, &declaration);
        held
    }

    /// Each has exactly its parameter's type, as `invokeExact` needs.
    fn arguments(&mut self, parameters: &[Variable]) -> String {
        let depth = std::mem::take(&mut self.scope.depth);
        let mut arguments = Vec::new();
        for each in parameters {
            arguments.push(format!("({}) {}", each.type_name(), self.expression(each.of, each.is_array)));
        }
        self.scope.depth = depth;
        arguments.join(", ")
    }

    /// Any primitive, with floating ones likelier since they have registers of their own, or one of the program's types.
    fn parameter_type(&mut self) -> Type {
        let choices = [&NUMBERS[..], &[BOOLEAN, FLOAT, DOUBLE], &self.palette].concat();
        self.dice.pick(&choices)
    }

    /// A method or constructor that the program has anyway, or a new method with any signature.
    fn target(&mut self, result: Type) -> Target {
        let known = match self.dice.below(4) {
            0 => self.method_target(result),
            1 => self.member_target(result),
            _ => None,
        };
        if let Some(target) = known {
            return target;
        }
        let count = self.dice.pick(&[0, 1, 1, 2, 2, 3, 4, 7, 10]);
        let parameters: Vec<Type> = (0..count).map(|_| self.parameter_type()).collect();
        let is_static = !self.dice.one_in(4);
        self.new_target(Signature::new(&parameters, result), is_static)
    }

    fn method_target(&mut self, result: Type) -> Option<Target> {
        let method = self.affordable_method(|method| method.result == result)?;
        self.cost += method.cost * self.scope.repeats;
        let signature = Signature { parameters: method.parameters, result };
        Some(Target { member: Member::Static { name: method.name }, signature })
    }

    fn member_target(&mut self, result: Type) -> Option<Target> {
        let value = Type::Value(self.dice.below(self.values.len()));
        let instance = |receiver, name: &str| Member::Instance { receiver, name: name.to_owned() };
        let (member, parameters) = match result {
            INT if self.dice.one_in(4) => (instance(SHAPE, "twice"), vec![INT]),
            INT => (instance(self.dice.pick(&[SHAPE, NODE, value]), "apply"), vec![INT]),
            LONG => (instance(self.dice.pick(&[SHAPE, NODE, value]), "digest"), vec![]),
            NODE => (Member::Constructor, vec![INT]),
            Type::Value(_) if self.dice.one_in(2) => (Member::Constructor, self.fields(result)),
            Type::Value(_) => (instance(result, "zip"), vec![result]),
            _ => return None,
        };
        Some(Target { member, signature: Signature::new(&parameters, result) })
    }

    /// A new method, static or of `Node`, that mixes its arguments into the hash.
    fn new_target(&mut self, signature: Signature, is_static: bool) -> Target {
        let name = format!("callee{}x", self.next_number());
        let (mut variables, mut declarations, mut body) = (Vec::new(), Vec::new(), String::new());
        for (at, each) in signature.parameters.iter().enumerate() {
            let variable = Variable::new(format!("q{at}x"), each.of, each.is_array);
            let Variable { name, of, .. } = &variable;
            let mix = if each.is_array { format!("mix{of}({name});") } else { format!("mix(bits({name}));") };
            body += &reducible(&mix, "");
            declarations.push(variable.declaration());
            variables.push(variable);
        }
        let inner = Scope { variables, repeats: self.scope.repeats, depth: self.scope.depth, ..Scope::default() };
        let outer = std::mem::replace(&mut self.scope, inner);
        let returned = self.expression(signature.result, false);
        self.scope = outer;

        let (result, declarations) = (signature.result, declarations.join(", "));
        let method = format!("{result} {name}({declarations}) throws Throwable {{ {body} return {returned}; }}");
        if is_static {
            self.members += &on_demand(&name, &format!("static {method}"));
            Target { member: Member::Static { name }, signature }
        } else {
            self.node_members += &on_demand(&name, &method);
            Target { member: Member::Instance { receiver: NODE, name }, signature }
        }
    }

    fn find(&self, Target { member, mut signature }: Target) -> Handle {
        let method_type = signature.method_type();
        let finder = match member {
            Member::Static { name } => format!("findStatic({}.class, \"{name}\", {method_type})", self.class),
            Member::Instance { receiver, name } => {
                signature.parameters.insert(0, parameter(receiver));
                format!("findVirtual({receiver}.class, \"{name}\", {method_type})")
            }
            Member::Constructor => {
                let (class, parameters) = (signature.result, signature.parameter_classes());
                format!("findConstructor({class}.class, methodType(void.class{parameters}))")
            }
        };
        Handle { code: format!("lookup().{finder}"), signature }
    }

    fn new_handle(&mut self, signature: Signature) -> String {
        let target = self.new_target(signature, true);
        self.find(target).code
    }

    /// The result's type stays the same.
    fn adapt(&mut self, handle: Handle) -> Handle {
        if handle.signature.parameters.is_empty() || self.dice.one_in(2) {
            self.wrap(handle)
        } else {
            self.change_parameters(handle)
        }
    }

    /// An adapter that keeps the signature.
    fn wrap(&mut self, Handle { code, signature }: Handle) -> Handle {
        let (result, count, method_type) = (signature.result, signature.parameters.len(), signature.method_type());
        let code = match self.dice.below(9) {
            0 => format!("{code}.asType({method_type}.generic()).asType({method_type})"),
            1 => format!(
                "{code}.asSpreader(Object[].class, {count}).asCollector(Object[].class, {count}).asType({method_type})"
            ),
            2 => format!("filterReturnValue({code}, {})", self.new_handle(Signature::new(&[result], result))),
            3 => {
                let test = self.new_handle(Signature { result: BOOLEAN, ..signature.clone() });
                format!("guardWithTest({test}, {code}, {})", self.new_handle(signature.clone()))
            }
            4 => {
                let handler = self.new_handle(signature.clone());
                format!("catchException({code}, Exception.class, dropArguments({handler}, 0, Exception.class))")
            }
            5 => format!("tryFinally({code}, dropArguments(identity({result}.class), 0, Throwable.class))"),
            6 => format!("new MutableCallSite({code}).dynamicInvoker()"),
            7 => format!("exactInvoker({method_type}).bindTo({code})"),
            _ => format!("(round % 3 == 1 ? {} : {code})", self.new_handle(signature.clone())),
        };
        Handle { code, signature }
    }

    /// An adapter for a handle that has parameters.
    fn change_parameters(&mut self, Handle { code, mut signature }: Handle) -> Handle {
        let count = signature.parameters.len();
        let at = self.dice.below(count);
        let Variable { of, is_array, .. } = signature.parameters[at];
        let code = match self.dice.below(6) {
            0 => {
                let dropped = self.parameter_type();
                signature.parameters.insert(at, parameter(dropped));
                format!("dropArguments({code}, {at}, {dropped}.class)")
            }
            1 => {
                signature.parameters.rotate_right(1);
                let order: String = (1..=count).map(|from| format!(", {}", from % count)).collect();
                format!("permuteArguments({code}, {}{order})", signature.method_type())
            }
            2 if !is_array => {
                let target = self.target(of);
                let filter = self.find(target);
                signature.parameters.splice(at..=at, filter.signature.parameters);
                format!("collectArguments({code}, {at}, {})", filter.code)
            }
            3 if !is_array && NUMBERS.contains(&of) => {
                signature.parameters[at].of = self.dice.pick(&NUMBERS);
                format!("explicitCastArguments({code}, {})", signature.method_type())
            }
            _ => {
                let bound = signature.parameters.remove(at);
                format!("insertArguments({code}, {at}, (Object) {})", self.input(bound.of, bound.is_array))
            }
        };
        Handle { code, signature }
    }
}
