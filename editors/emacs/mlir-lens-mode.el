;;; mlir-lens-mode.el --- Edit MLIR with the mlir-lens language server  -*- lexical-binding: t -*-

;; Version: 0.1.0
;; Package-Requires: ((emacs "29.1"))
;; Keywords: languages
;; SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

;;; Commentary:

;; A major mode for MLIR that starts mlir-lens through Eglot.

;;; Code:

(require 'eglot)

(defgroup mlir-lens nil
  "Editing MLIR."
  :group 'languages)

(defcustom mlir-lens-program "mlir-lens"
  "The language server's executable."
  :type 'string)

(defcustom mlir-lens-start-server t
  "Whether visiting an MLIR file starts the language server."
  :type 'boolean)

(defvar mlir-lens-mode-syntax-table
  (let ((table (make-syntax-table)))
    (modify-syntax-entry ?/ ". 12" table)
    (modify-syntax-entry ?\n ">" table)
    (dolist (character '(?% ?@ ?^ ?! ?# ?$ ?.))
      (modify-syntax-entry character "_" table))
    (dolist (character '(?< ?> ?= ?+ ?- ?*))
      (modify-syntax-entry character "." table))
    table))

(defconst mlir-lens--font-lock-keywords
  (rx-let ((name (+ (any alnum "_$."))))
    `((,(rx "%" name) . font-lock-variable-name-face)
      (,(rx "@" name) . font-lock-function-name-face)
      (,(rx "^" name) . font-lock-constant-face)
      (,(rx "!" name) . font-lock-type-face)
      (,(rx "#" name) . font-lock-preprocessor-face)
      (,(rx symbol-start (* (+ digit) "x")
            (or (seq (? (any "su")) "i" (+ digit))
                (seq (? (any "bt")) "f" (+ digit) (* alnum))
                "index" "none" "memref" "tensor" "vector" "tuple" "complex")
            symbol-end)
       . font-lock-type-face)
      (,(rx symbol-start (or "module" "return" "call" (seq alpha (* (any alnum "_")) "." name)) symbol-end)
       . font-lock-keyword-face)
      (,(rx symbol-start digit (* (any alnum "."))) . 'font-lock-number-face))))

(defun mlir-lens-indent-line ()
  "Indent the line by two columns for each bracket that is open."
  (interactive)
  (let ((column (save-excursion
                  (back-to-indentation)
                  ;; A block's label stands level with the op that owns its region.
                  (* 2 (max 0 (- (car (syntax-ppss)) (if (looking-at "[]})^]") 1 0)))))))
    (if (<= (current-column) (current-indentation))
        (indent-line-to column)
      (save-excursion (indent-line-to column)))))

(defun mlir-lens--start-server ()
  "Start the language server for the file of the current buffer."
  (when (and mlir-lens-start-server buffer-file-name)
    (if (executable-find mlir-lens-program t)
        (eglot-ensure)
      (message "%s is not on PATH: run `cargo install --locked --path server' in the checkout"
               mlir-lens-program))))

;;;###autoload
(define-derived-mode mlir-lens-mode prog-mode "MLIR"
  "Major mode for MLIR, with diagnostics, previews and fixes from mlir-lens."
  :after-hook (mlir-lens--start-server)
  (setq-local comment-start "// "
              comment-start-skip "//+[ \t]*"
              font-lock-defaults '(mlir-lens--font-lock-keywords)
              indent-line-function #'mlir-lens-indent-line
              indent-tabs-mode nil
              electric-indent-chars (append "})^" electric-indent-chars)))

(add-to-list 'eglot-server-programs
             `((mlir-lens-mode :language-id "mlir") . ,(lambda (&rest _) (list mlir-lens-program "lsp"))))

;;;###autoload
(add-to-list 'auto-mode-alist
             '("\\.\\(?:mlir\\|ttir\\|ttgir\\|ttadapter\\|ttsharedir\\|glir\\)\\'" . mlir-lens-mode))

(provide 'mlir-lens-mode)
;;; mlir-lens-mode.el ends here
