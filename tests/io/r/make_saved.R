# Makes the files in saved/, which the tests read without R. Run it in this folder.
suppressMessages({
  library(Biobase)
  library(SingleCellExperiment)
})

values <- matrix(c(1:11, NA) / 2, 3, 4, dimnames = list(c("g1", "NA", "007"), paste0("s", 1:4)))
awkward <- data.frame(
  count = c(1L, NA, 3L, -2147483647L),
  flag = c(TRUE, NA, FALSE, TRUE),
  group = factor(c("a", NA, "b", "a"), levels = c("c", "a", "b")),
  stage = factor(c("low", "high", NA, "low"), levels = c("low", "high"), ordered = TRUE),
  text = c("NA", NA, "", "caf\u00e9"),
  latin = iconv(c("\u00e9", "\u00fc", "a", "b"), "UTF-8", "latin1"),
  number = c(1.5, NA, NaN, -Inf),
  day = as.Date(c("2020-02-29", NA, "1899-12-31", "1970-01-01")),
  moment = .POSIXct(c(1600000000.25, NA, -1.5, 0), "Europe/Berlin"),
  wait = as.difftime(c(1, 2, NA, 4), units = "days"),
  no_text = NA_character_,
  no_flag = NA,
  no_level = factor(NA),
  na_level = addNA(factor(c("u", NA, "v", "u"))),
  `BCR/ABL` = 1:4,
  `_index` = letters[1:4],
  row.names = colnames(values), check.names = FALSE
)
awkward$ids <- list(1:2, integer(), NA_integer_, 7L)
awkward$survival <- structure(cbind(time = c(5, 6, 7, 8), status = c(1, 0, 0, 1)), type = "right")
about <- data.frame(labelDescription = paste("About", names(awkward)), row.names = names(awkward))
calls <- matrix(c("P", "A", NA, "NA"), 3, 4, dimnames = dimnames(values))
beads <- matrix(c(NA, 2:12), 3, 4, dimnames = dimnames(values))
eset <- ExpressionSet(
  assayDataNew(exprs = values, calls = calls, beads = beads),
  phenoData = AnnotatedDataFrame(awkward, about),
  featureData = AnnotatedDataFrame(data.frame(symbol = c("A", "A", NA), row.names = rownames(values))),
  protocolData = AnnotatedDataFrame(data.frame(scanned = 4:1, row.names = colnames(values))),
  experimentData = MIAME(title = "A title", pubMedIds = c("1", "2"), other = list(seed = 1L)),
  annotation = "chip"
)
saveRDS(eset, "saved/eset.rds")

counts <- Matrix::sparseMatrix(c(1, 3, 2), c(1, 1, 4), x = c(5, 6, 7), dims = c(3, 4))
located <- GRanges(c("chr2", "chr1", "chr2"), IRanges(c(10, 20, 30), width = 5), c("+", "-", "*"),
  kind = Rle(factor(c("x", "x", "y"))), entrez = IntegerList(1:2, integer(), 3L),
  seqinfo = Seqinfo(c("chr1", "chr2", "chrM"), c(100, 200, NA), genome = "toy")
)
sce <- SingleCellExperiment(list(counts = counts, dense = as.matrix(counts) + 1),
  rowRanges = setNames(located, c("A", "A", "B")), colData = DataFrame(awkward[1:10]),
  reducedDims = list(PCA = structure(cbind(PC1 = 1:4 / 2, PC2 = 0), percentVar = c(90, 10))),
  metadata = list(seed = 3L, nested = list(words = c("a", NA), table = data.frame(k = 1:2)))
)
colPair(sce, "near") <- SelfHits(c(1, 2), c(2, 4), 4, x = c(0.5, 2))
saveRDS(sce, "saved/sce.rds")

exons <- GRangesList(
  g1 = GRanges("chr1", IRanges(c(1, 9), width = 3), rank = 1:2), g2 = GRanges(), g3 = GRanges("chr2:5-6:-", rank = 1L)
)
saveRDS(SummarizedExperiment(list(matrix(1:6, 3)), rowRanges = exons), "saved/exons.rds")

for (how in c("gzip", "bzip2", "xz")) save(values, file = sprintf("saved/%s.rda", how), compress = how, version = 2)
save(values, file = "saved/text.rda", ascii = TRUE)
saveRDS(values, "saved/plain.rds", compress = FALSE)

by_sample <- list(x = t(values), y = factor(c("u", "v", "u", "v")))
for_pamr <- list(x = unname(values), y = c("u", "v", "u", "v"), geneid = c("p", "q", "r"))
square <- list(x = diag(2), y = c("u", "v"))
with_ids <- data.frame(id = c("A", "A", "B"), s1 = 1:3, s2 = c(0.5, NA, 1))
with_labels <- data.frame(matrix(1:20, 4), class = c("u", "v", "u", "v"))
with_numbered_ids <- data.frame(entrez_id = c(7105, 1e5), s1 = 1:2, s2 = 3:4)
with_coded_labels <- data.frame(matrix(1:20, 4), class = c(0, 1, 0, 1))
series <- list(first = values, second = values[1, , drop = FALSE])
deferred <- matrix(1:4, 4, dimnames = list(as.character(c(1e5, 123456, 0.1, 1 / 3)), as.character(100000L)))
dge <- structure(list(counts = values, samples = data.frame(group = 1:4)), class = "DGEList")
compiled <- compiler::cmpfun(function(x, n = 2) for (i in 1:n) if (x) print(c(x, sum(i))))
delayedAssign("trap", file.create("evaluated"))
save(by_sample, for_pamr, square, with_ids, with_labels, with_numbered_ids, with_coded_labels,
  series, deferred, dge, compiled, trap,
  file = "saved/workspace.RData", eval.promises = FALSE
)
