/**
 * The javac plugin that adds value classes to Java.
 *
 * <p>To javac, a value class V is a final class, and {@code V} and {@code @Boxed V} are one type. The plugin adds a
 * second property to each variable and expression, its <em>form</em>: a plain value or a reference. Where two forms
 * meet it calls a marker, which byval treats as an instruction and other JVMs run.
 *
 * <pre>
 * javac's phase     then                   which
 * scan              Keywords               finds _ByValue
 * parse             ValueSyntax            marks value classes, finds __MakeValue
 * process           Processing             waits for annotation processors, and notes what they wrote
 * enter             ImplicitMembers        declares equals, hashCode, toString and clone
 * attribute, flow   GeneratedForms         boxes the positions in which a processor's code needs null
 *                   DeclarationCheck       rejects what no value class may declare
 *                   SourceRewriter         settles all that needs generic types: casts, ==, var, null
 *                   ConstructorCheck       keeps `this` private until it is whole
 * erase, lower      ValueMembers           writes equals, hashCode, toString and the rest of V
 *                   Companion              writes the markers
 *                   Conversions            boxes and unboxes, in javac's own desugaring too
 * lambdas           FlatLoads              marks each flat load and flat result
 * write             ValueAttributes        writes the attributes, and reads them from the class path
 * </pre>
 *
 * <p>No pass changes a tree in which no value class occurs.
 */
package byval.javac;
