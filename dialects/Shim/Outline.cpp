// Moves the loops of a very long function into functions of their own.

#include "Shim/Shim.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Function.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;

size_t shim::ccoptOutlineLoops(void *function, size_t most) {
  Function &whole = *static_cast<Function *>(function);
  DominatorTree dominators(whole);
  LoopInfo loops(dominators);
  SmallVector<Loop *> pending(loops.begin(), loops.end());
  SmallVector<SmallVector<BasicBlock *>> parts;
  while (!pending.empty()) {
    Loop *loop = pending.pop_back_val();
    size_t size = 0;
    for (BasicBlock *block : loop->blocks())
      size += block->size();
    if (size <= most || loop->isInnermost())
      parts.emplace_back(loop->getBlocks());
    else
      pending.append(loop->begin(), loop->end());
  }
  CodeExtractorAnalysisCache cache(whole);
  size_t count = 0;
  for (const auto &blocks : parts) {
    if (Function *part = CodeExtractor(blocks).extractCodeRegion(cache)) {
      part->addFnAttr(Attribute::NoInline);
      ++count;
    }
  }
  return count;
}
