import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import javax.lang.model.element.Modifier;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/**
 * Compile SOURCE...: javac for files of any name. It leaves the classes in $JUDGE_OUT, and the name
 * of the one to run in main-class there.
 */
public class Compile {
    private static final String OUT = System.getenv("JUDGE_OUT");
    private static final String ENTRY = System.getenv("JUDGE_ENTRY");
    private static final String DRIVER = System.getenv("JUDGE_DRIVER");
    private static final boolean UNCUT = !System.getenv("JUDGE_UNCUT").isEmpty();
    private static final String INPUT =
            "System\\.in\\b|FileDescriptor\\.in\\b|/dev/stdin|static java\\.lang\\.System\\.";

    // Inline concatenation saves every run the 30 ms that it takes to link the other kind.
    private static final List<String> OPTIONS = List.of("-d", OUT, "-cp", OUT, "-proc:none",
            "-XDstringConcat=inline", "-Xmaxerrs", "20", "-nowarn");
    private static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();

    /** A source in which a public class may have any name. */
    private static final class Source extends SimpleJavaFileObject {
        private final String name;
        private final String text;

        Source(String name, String prologue) throws IOException {
            super(new File(name).toURI(), Kind.SOURCE);
            this.name = name;
            text = prologue + new String(Files.readAllBytes(Path.of(name)), StandardCharsets.UTF_8);
        }

        @Override
        public String getName() {
            return name;
        }

        @Override
        public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return text;
        }

        @Override
        public boolean isNameCompatible(String simpleName, Kind kind) {
            return kind == Kind.SOURCE && !simpleName.endsWith("-info");
        }
    }

    /** A class with a main method. Of several, the one of the highest rank is run. */
    private record Main(String binaryName, int rank) {}

    public static void main(String[] names) throws IOException {
        List<JavaFileObject> sources = new ArrayList<>();
        for (String name : names) {
            sources.add(new Source(name, ""));
        }
        Writer messages = new PrintWriter(System.err);
        List<CompilationUnitTree> units = parse(sources);
        Main main = findMain(units);

        if (!DRIVER.isEmpty() && (main == null || !readsInput(units))) {
            // A main that reads no input is a test harness, if there is a class to go with it.
            boolean mayBeWhole = main != null && !UNCUT;
            if (compileWithDriver(sources, units, mayBeWhole ? new StringWriter() : messages)) {
                return;
            }
            if (!mayBeWhole) {
                System.exit(1);
            }
        }
        if (!compile(sources, messages)) {
            System.exit(1);
        }
        if (main == null) {
            System.err.println(ENTRY + ": error: no class has public static void main(String[])");
            System.exit(1);
        }
        choose(main);
    }

    private static boolean compileWithDriver(
            List<JavaFileObject> sources, List<CompilationUnitTree> units, Writer messages)
            throws IOException {
        Tree ownPackage = units.get(0).getPackageName();
        Source driver = new Source(DRIVER, ownPackage == null ? "" : "package " + ownPackage + ";");
        List<JavaFileObject> all = new ArrayList<>(sources);
        all.add(driver);
        if (!compile(all, messages)) {
            return false;
        }
        Main main = findMain(parse(List.of(driver)));
        if (main == null) {
            messages.append("error: the problem's driver has no main method\n").flush();
            return false;
        }
        choose(main);
        return true;
    }

    private static boolean compile(List<JavaFileObject> sources, Writer messages) {
        return JAVAC.getTask(messages, null, null, OPTIONS, null, sources).call();
    }

    /** Syntax errors are left for the compilation to report. */
    private static List<CompilationUnitTree> parse(List<JavaFileObject> sources)
            throws IOException {
        var task = (JavacTask) JAVAC.getTask(new StringWriter(), null, null, OPTIONS, null, sources);
        List<CompilationUnitTree> units = new ArrayList<>();
        for (CompilationUnitTree unit : task.parse()) {
            units.add(unit);
        }
        return units;
    }

    private static void choose(Main main) throws IOException {
        Files.writeString(Path.of(OUT, "main-class"), main.binaryName() + "\n");
    }

    /** A printed tree has no ordinary comments and no odd spacing. */
    private static boolean readsInput(List<CompilationUnitTree> units) {
        return Pattern.compile(INPUT).matcher(units.toString()).find();
    }

    private static Main findMain(List<CompilationUnitTree> units) {
        Main best = null;
        for (CompilationUnitTree unit : units) {
            String prefix = unit.getPackageName() == null ? "" : unit.getPackageName() + ".";
            best = findMain(unit.getTypeDecls(), prefix, best);
        }
        return best;
    }

    private static Main findMain(List<? extends Tree> members, String prefix, Main best) {
        for (Tree member : members) {
            if (member instanceof ClassTree type) {
                String binaryName = prefix + type.getSimpleName();
                int rank = rank(type, binaryName);
                if (hasMain(type) && (best == null || rank > best.rank())) {
                    best = new Main(binaryName, rank);
                }
                best = findMain(type.getMembers(), binaryName + "$", best);
            }
        }
        return best;
    }

    private static int rank(ClassTree type, String binaryName) {
        String name = type.getSimpleName().toString();
        if (ENTRY.equals(binaryName) || ENTRY.equals(name)) {
            return 4;
        }
        if (binaryName.contains("$")) {
            return 0;
        }
        if (name.equals("Main")) {
            return 3;
        }
        boolean isPublic = type.getModifiers().getFlags().contains(Modifier.PUBLIC);
        return isPublic || ENTRY.equals(name + ".java") ? 2 : 1;
    }

    private static boolean hasMain(ClassTree type) {
        for (Tree member : type.getMembers()) {
            if (member instanceof MethodTree method
                    && method.getName().contentEquals("main")
                    && method.getModifiers().getFlags().contains(Modifier.STATIC)
                    && method.getParameters().size() == 1
                    && method.getParameters().get(0).getType().toString().endsWith("String[]")) {
                return true;
            }
        }
        return false;
    }
}
