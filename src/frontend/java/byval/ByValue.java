package byval;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Declares a value class, as the modifier {@code _ByValue} does, in a form that every IDE and build tool can read. */
@Documented
@Retention(RetentionPolicy.CLASS)
@Target(ElementType.TYPE)
public @interface ByValue {
    /** {@return whether every variable of this class is read and written whole, even in a data race} */
    boolean atomic() default false;
}
