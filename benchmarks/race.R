# R's contestant: the same split and measurements as race.py, with mirt (5 factors) and mirtCAT (DPrule).
suppressMessages({ library(mirt); library(mirtCAT) })
folder <- commandArgs(TRUE)[1]
train <- read.csv(file.path(folder, "train.csv"))
test <- as.matrix(read.csv(file.path(folder, "test.csv")))
set.seed(0)
fit_seconds <- system.time(model <- mirt(train, 5, method = "MHRM", verbose = FALSE))[["elapsed"]]
# mirtCAT takes no exploratory fit, so hand it the fitted parameters.
model <- generate.mirt_object(as.data.frame(coef(model, simplify = TRUE)$items[, c(paste0("a", 1:5), "d")]), "2PL")
design <- list(min_items = 20, max_items = 20)
ask_seconds <- system.time(
  people <- mirtCAT(mo = model, local_pattern = test, method = "MAP", criteria = "DPrule", start_item = "DPrule",
                    design = design)
)[["elapsed"]]
mse <- sapply(c(5, 10, 20), function(k) mean(sapply(seq_along(people), function(i) {
  yes <- probtrace(model, people[[i]]$thetas_history[k + 1, , drop = FALSE])[c(FALSE, TRUE)]
  mean(((yes - test[i, ])^2)[-people[[i]]$items_answered[1:k]])
})))
peak <- as.numeric(gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1024
cat(sprintf('{"fit s": %f, "question ms": %f, "MSE 5": %f, "MSE 10": %f, "MSE 20": %f, "peak MB": %f}\n',
            fit_seconds, 1000 * ask_seconds / (20 * nrow(test)), mse[1], mse[2], mse[3], peak))
