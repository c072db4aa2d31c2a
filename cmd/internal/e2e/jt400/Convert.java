import com.ibm.as400.access.*;
import java.io.*;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.sql.Date;
import java.sql.Time;
import java.sql.Timestamp;
import java.util.HexFormat;
import java.util.TimeZone;

/**
 * Runs IBM's converters, which need no connection. A line in is the direction,
 * type, length, scale, CCSID, format and the value in hex, parted by tabs. A
 * line out is + and the result in hex, or - and the reason.
 */
public class Convert {
    static final TimeZone UTC = TimeZone.getTimeZone("UTC");

    public static void main(String[] args) throws IOException {
        TimeZone.setDefault(UTC);
        var in = new BufferedReader(new InputStreamReader(System.in));
        var out = new PrintWriter(new BufferedOutputStream(System.out));
        for (String line; (line = in.readLine()) != null; ) {
            String[] f = line.split("\t", -1);
            byte[] value = HexFormat.of().parseHex(f[6]);
            try {
                var type = type(f[1], Integer.parseInt(f[2]), Integer.parseInt(f[3]), Integer.parseInt(f[4]), f[5]);
                byte[] result = f[0].equals("encode")
                    ? type.toBytes(parse(f[1], new String(value, StandardCharsets.UTF_8)))
                    : spell(read(type, value)).getBytes(StandardCharsets.UTF_8);
                out.println("+" + HexFormat.of().formatHex(result));
            } catch (RuntimeException e) {
                out.println("-" + e.getClass().getSimpleName());
            }
        }
        out.flush();
    }

    static AS400DataType type(String name, int length, int scale, int ccsid, String format) {
        return switch (name) {
            case "DECIMAL" -> new AS400PackedDecimal(length, scale);
            case "NUMERIC" -> new AS400ZonedDecimal(length, scale);
            case "SMALLINT" -> new AS400Bin2();
            case "INTEGER" -> new AS400Bin4();
            case "BIGINT" -> new AS400Bin8();
            case "REAL" -> new AS400Float4();
            case "DOUBLE" -> new AS400Float8();
            case "CHAR" -> new AS400Text(length, ccsid);
            case "GRAPHIC" -> new AS400Text(2 * length, ccsid);
            case "DATE" -> new AS400Date(UTC, AS400Date.toFormat(format));
            case "TIME" -> new AS400Time(UTC, AS400Time.toFormat(format));
            case "TIMESTAMP" -> new AS400Timestamp(UTC);
            default -> throw new IllegalArgumentException(name);
        };
    }

    /** Text stays in its stored order. By default the Toolbox would reorder Arabic and Hebrew. */
    static Object read(AS400DataType type, byte[] value) {
        return type instanceof AS400Text text ? text.toObject(value, 0, BidiStringType.NONE) : type.toObject(value);
    }

    static Object parse(String type, String text) {
        return switch (type) {
            case "DECIMAL", "NUMERIC" -> new BigDecimal(text);
            case "SMALLINT" -> Short.valueOf(text);
            case "INTEGER" -> Integer.valueOf(text);
            case "BIGINT" -> Long.valueOf(text);
            case "REAL" -> Float.valueOf(text);
            case "DOUBLE" -> Double.valueOf(text);
            case "DATE" -> Date.valueOf(text);
            case "TIME" -> Time.valueOf(text);
            case "TIMESTAMP" -> Timestamp.valueOf(text);
            default -> text;
        };
    }

    static String spell(Object value) {
        return value instanceof BigDecimal d ? d.toPlainString() : value.toString();
    }
}
