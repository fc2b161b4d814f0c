package byval;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** The reference type of a value class: {@code @Boxed V} is to {@code V} as {@code Integer} is to {@code int}. */
@Documented
@Retention(RetentionPolicy.CLASS)
@Target({
    ElementType.TYPE_USE, ElementType.FIELD, ElementType.METHOD, ElementType.PARAMETER, ElementType.LOCAL_VARIABLE
})
public @interface Boxed {}
