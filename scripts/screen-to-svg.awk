# Turns the output of `tmux capture-pane -e` into SVG. Every word is pinned to its cells, and bars
# and rules are drawn as shapes, so the picture does not depend on the reader's fonts.

BEGIN {
    cell_w = 8; cell_h = 17; margin = 12
    paper = "#16181d"; ink = "#d5d9e0"
    split("#16181d #f0616d #7ec16e #e0b654 #5a9cf0 #c678dd #4fb8c6 #d5d9e0 " \
          "#7f8796 #ff7b86 #9be08a #f5d97a #7db4ff #de9bf2 #74d7e3 #ffffff", palette, " ")
    color = ink; bold = 0; reversed = 0
    width = columns * cell_w + 2 * margin; height = rows * cell_h + 2 * margin
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" width=\"%d\" ", width, height, width
    print "font-family=\"DejaVu Sans Mono,Menlo,Consolas,monospace\" font-size=\"13.3\">"
    print "<title>The screen of lltop demo</title>"
    printf "<rect width=\"%d\" height=\"%d\" rx=\"6\" fill=\"%s\"/>\n", width, height, paper
}

function set_style(sequence,    codes, count, i, code) {
    count = split(substr(sequence, 3, length(sequence) - 3), codes, ";")
    for (i = 1; i <= count; i++) {
        code = codes[i] + 0
        if (code == 0) { color = ink; bold = 0; reversed = 0 }
        else if (code == 1 || code == 22) bold = code == 1
        else if (code == 7 || code == 27) reversed = code == 7
        else if (code == 38) { color = palette[codes[i + 2] + 1]; i += 2 }
        else if (code == 39) color = ink
    }
}

function box(x, y, w, h, fill) {
    printf "<rect x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\" fill=\"%s\" shape-rendering=\"crispEdges\"/>\n", x, y, w, h, fill
}

# Draws text of one style at the current column.
function draw(text,    x, y, piece, cells, eighths) {
    y = margin + (NR - 1) * cell_h
    if (reversed && text != "") box(margin + column * cell_w, y, length(text) * cell_w, cell_h, color)
    while (match(text, /^( +|─+|■+|█+|[▁▂▃▄▅▆▇]|[^ ─■▁▂▃▄▅▆▇█]+( [^ ─■▁▂▃▄▅▆▇█]+)*)/)) {
        cells = RLENGTH; piece = substr(text, 1, cells); text = substr(text, cells + 1)
        x = margin + column * cell_w; column += cells
        eighths = index("▁▂▃▄▅▆▇█", substr(piece, 1, 1))
        if (eighths) box(x, y + cell_h * (1 - eighths / 8), cells * cell_w, cell_h * eighths / 8, color)
        else if (piece ~ /^■/) box(x, y + 5, cells * cell_w, 7, color)
        else if (piece ~ /^─/) box(x, y + int(cell_h / 2), cells * cell_w, 1, color)
        else if (piece !~ /^ /) {
            gsub(/&/, "\\&amp;", piece); gsub(/</, "\\&lt;", piece); gsub(/>/, "\\&gt;", piece)
            printf "<text x=\"%d\" y=\"%d\" textLength=\"%d\" fill=\"%s\"%s>%s</text>\n", x, y + 13,
                cells * cell_w, reversed ? paper : color, bold ? " font-weight=\"bold\"" : "", piece
        }
    }
}

{
    column = 0
    pieces = split($0, texts, /\033\[[0-9;]*m/, sequences)
    for (at = 1; at <= pieces; at++) {
        draw(texts[at])
        if (at < pieces) set_style(sequences[at])
    }
}

END { print "</svg>" }
