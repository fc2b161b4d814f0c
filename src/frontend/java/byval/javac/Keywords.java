package byval.javac;

import com.sun.tools.javac.parser.Lexer;
import com.sun.tools.javac.parser.ScannerFactory;
import com.sun.tools.javac.parser.Tokens.Token;
import com.sun.tools.javac.parser.Tokens.TokenKind;
import com.sun.tools.javac.tree.JCTree.JCAnnotation;
import com.sun.tools.javac.util.Context;
import com.sun.tools.javac.util.JCDiagnostic;
import com.sun.tools.javac.util.Log;
import java.nio.CharBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Set;

/**
 * Prepares a source file for javac's parser, which cannot learn a new modifier. Each {@code _ByValue} in modifier
 * position becomes an annotation of the same length, so every line and column stays where it was.
 */
final class Keywords {
    private static final String STAND_IN = "@ByValue";
    private static final char BYTE_ORDER_MARK = 0xFEFF;
    private static final Set<String> SPELLINGS = Set.of("_ByValue", "__ByValue");
    private static final Set<TokenKind> MODIFIERS = EnumSet.of(
            TokenKind.PUBLIC, TokenKind.PROTECTED, TokenKind.PRIVATE, TokenKind.STATIC, TokenKind.FINAL,
            TokenKind.ABSTRACT, TokenKind.STRICTFP, TokenKind.TRANSIENT, TokenKind.VOLATILE, TokenKind.NATIVE);
    private static final Set<TokenKind> DECLARATIONS = EnumSet.of(
            TokenKind.CLASS, TokenKind.INTERFACE, TokenKind.ENUM, TokenKind.VOID, TokenKind.BOOLEAN, TokenKind.BYTE,
            TokenKind.CHAR, TokenKind.SHORT, TokenKind.INT, TokenKind.LONG, TokenKind.FLOAT, TokenKind.DOUBLE);

    private final char[] text;
    private final ArrayList<Token> tokens = new ArrayList<>();
    private final Set<Integer> standIns = new HashSet<>();

    Keywords(CharSequence source, Context context, Problems problems) {
        text = source.toString().toCharArray();
        blankPreamble();
        scan(context);
        for (int i = 0; i < tokens.size(); i++) {
            Token token = tokens.get(i);
            if (SPELLINGS.contains(word(i)) && isModifier(i)) {
                Arrays.fill(text, token.pos, token.endPos, ' ');
                STAND_IN.getChars(0, STAND_IN.length(), text, token.pos);
                standIns.add(token.pos);
            } else if (word(i).equals("value") && isModifier(i) && isBeforeClass(i)) {
                Arrays.fill(text, token.pos, token.endPos, ' ');
                problems.error(new JCDiagnostic.SimpleDiagnosticPosition(token.pos),
                        "`value` is the modifier of JEP 401, whose rules differ; write `_ByValue` instead");
            }
        }
    }

    CharSequence text() {
        return CharBuffer.wrap(text);
    }

    boolean isStandIn(JCAnnotation annotation) {
        return standIns.contains(annotation.pos);
    }

    /** Editors add a byte-order mark and scripts a {@code #!} line; javac takes neither. */
    private void blankPreamble() {
        int start = text.length > 0 && text[0] == BYTE_ORDER_MARK ? 1 : 0;
        int end = start;
        if (text.length > start + 1 && text[start] == '#' && text[start + 1] == '!') {
            while (end < text.length && text[end] != '\n' && text[end] != '\r') {
                end++;
            }
        }
        Arrays.fill(text, 0, end, ' ');
    }

    private void scan(Context context) {
        Log log = Log.instance(context);
        // The parser will meet the same lexical errors, and report them in their order.
        Log.DiagnosticHandler silence = log.new DiscardDiagnosticHandler();
        try {
            Lexer lexer = ScannerFactory.instance(context).newScanner(new String(text), false);
            do {
                lexer.nextToken();
                tokens.add(lexer.token());
            } while (lexer.token().kind != TokenKind.EOF);
        } finally {
            log.popDiagnosticHandler(silence);
        }
    }

    /** {@return whether other modifiers and a declaration follow, so that the word cannot be a name} */
    private boolean isModifier(int word) {
        if (word > 0 && (kind(word - 1) == TokenKind.DOT || kind(word - 1) == TokenKind.MONKEYS_AT)) {
            return false;
        }
        int i = word + 1;
        while (kind(i) == TokenKind.MONKEYS_AT && kind(i + 1) != TokenKind.INTERFACE) {
            i = afterAnnotation(i);
        }
        boolean contextual = word(i).equals("record") || word(i).equals("sealed") || SPELLINGS.contains(word(i));
        return MODIFIERS.contains(kind(i))
                || DECLARATIONS.contains(kind(i))
                || kind(i) == TokenKind.MONKEYS_AT
                || word(i).equals("non") && kind(i + 1) == TokenKind.SUB
                || contextual && (kind(i + 1) == TokenKind.IDENTIFIER || isModifier(i));
    }

    /** Tells JEP 401's modifier from a variable named {@code value} that lacks its semicolon. */
    private boolean isBeforeClass(int word) {
        int i = word + 1;
        while (MODIFIERS.contains(kind(i))) {
            i++;
        }
        return kind(i) == TokenKind.CLASS || word(i).equals("record");
    }

    private int afterAnnotation(int at) {
        int i = at + 2;
        while (kind(i) == TokenKind.DOT) {
            i += 2;
        }
        for (int depth = 0; kind(i) != TokenKind.EOF && (depth > 0 || kind(i) == TokenKind.LPAREN); i++) {
            depth += kind(i) == TokenKind.LPAREN ? 1 : kind(i) == TokenKind.RPAREN ? -1 : 0;
        }
        return i;
    }

    private TokenKind kind(int i) {
        return i < tokens.size() ? tokens.get(i).kind : TokenKind.EOF;
    }

    private String word(int i) {
        return kind(i) == TokenKind.IDENTIFIER ? tokens.get(i).name().toString() : "";
    }
}
